"""The words that a search from labels adds to a text, to bring it near the boundary."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice

from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.pushing import STEPS
from textattack_hydra.evolution.solutions import Solution, original
from textattack_hydra.victims.answers import Input, victim_input

SHORT_TEXT = 100  # words; a longer one needs a push that is longer in proportion


class TextPush:
    """Its texts pass the gate and not the referee: they are counted, and can never be an answer."""

    def __init__(self, problem: TextProblem, passages: Iterable[list[str]]) -> None:
        self._problem, self._passages = problem, passages
        self._words: list[str] = []
        self._times = max(1, problem.referee.words // SHORT_TEXT)
        self._goes_first = problem.referee.reach < len(problem.example.text)

    def find(self) -> bool:
        for passage in self._passages:
            self._words = passage
            (outcome,) = self.ask([(original(self._problem.sizes), sum(STEPS))])
            if outcome and outcome.success:
                return True
        return False

    def ask(self, questions: Sequence[tuple[Solution, int]]) -> list[Outcome | None]:
        gate, criterion = self._problem.referee.gate, self._problem.referee.criterion
        inputs, outcomes = [self._input(*question) for question in questions], list[Outcome | None]()
        while len(outcomes) < len(inputs):
            outcomes += [
                criterion.outcome(answer, 0) if criterion.is_answer(answer) else None
                for answer, _ in gate.ask(inputs[len(outcomes) :])
            ]
        return outcomes

    def _input(self, solution: Solution, words: int) -> Input:
        example = self._problem.example
        texts = list(example.edited(self._problem.spans(solution)))
        parts = [texts[example.field], " ".join(islice(cycle(self._words), words * self._times))]
        texts[example.field] = " ".join(reversed(parts) if self._goes_first else parts)
        return victim_input(texts)
