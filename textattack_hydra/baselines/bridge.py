"""Lets TextAttack's own searches run on a `TextProblem`.

They are handed stand-ins for AttackedText whose "words" are a solution's integers. No text is built,
tokenised or linked to its parent, and only the editable positions exist.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.search_methods import SearchMethod

from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import Solution, assign, count, original
from textattack_hydra.generators import Generators
from textattack_hydra.victims.answers import Input

# f1 is 1 for every flip. This much of the margin puts the surer flips first, as raw scores would.
MARGIN_WEIGHT = 1e-3


class Text:
    """What the searches use of an AttackedText. Once scored, it is also its own goal function result."""

    score: float | None = None
    goal_status = Status.SEARCHING

    def __init__(self, words: Solution) -> None:
        self.words = words

    @property
    def attacked_text(self) -> Text:
        return self

    @property
    def num_words(self) -> int:
        return len(self.words)

    @cached_property
    def attack_attrs(self) -> dict[str, Any]:
        # The searches update the sets, which nothing here reads, and skip the constraints without the last.
        return {"modified_indices": set(), "newly_modified_indices": set(), "last_transformation": None}

    def replace_words_at_indices(self, positions: Sequence[int], choices: Sequence[int]) -> Text:
        words = list(self.words)
        for position, choice in zip(positions, choices, strict=True):
            words[position] = choice
        return Text(tuple(words))

    def replace_word_at_index(self, position: int, token: str) -> Probe:
        return Probe(position, token)

    def delete_word_at_index(self, position: int) -> Probe:
        return Probe(position, "")


class Neighbour(Text):
    """One insertion away from a solution. Lazy, because GA lists every neighbour only to count them."""

    def __init__(self, base: Solution, position: int, choice: int) -> None:
        self.move = (base, position, choice)

    @cached_property
    def words(self) -> Solution:  # type: ignore[override]
        return assign(*self.move)

    @property
    def attack_attrs(self) -> dict[str, Any]:
        return super().attack_attrs | {"newly_modified_indices": {self.move[1]}}


class Probe(Text):
    """The original with a word deleted or masked. It ranks the positions and is never an answer."""

    def __init__(self, position: int, token: str) -> None:
        self.position, self.token = position, token


class Bridge:
    """Stands in for the Attack and its goal function, for one example."""

    def __init__(self, problem: TextProblem, rng: Random) -> None:
        self.problem = problem
        self._neighbours: dict[Solution, dict[int, list[Text]]] = {}
        # Other examples may run during any call to the victim, so the generators are handed back for it.
        self._generators = Generators(rng.getrandbits(64))

    def run(self, search: SearchMethod) -> None:
        """What the search finds is in the problem's outcomes afterwards."""
        search.get_transformations = self.get_transformations
        search.get_indices_to_order = self.get_indices_to_order
        search.filter_transformations = self.filter_transformations
        search.get_goal_results = self.get_goal_results
        start = Text(original(self.problem.sizes))
        self._score(start, self.problem.referee.original.outcome)
        with self._generators.swapped():
            search.perform_search(start)

    def get_indices_to_order(self, text: Text) -> tuple[int, list[int]]:
        return text.num_words, list(range(text.num_words))

    def get_transformations(
        self, text: Text, original_text: Text, indices_to_modify: Iterable[int] | None = None
    ) -> list[Text]:
        """No position is edited twice, and no text passes the cap."""
        solution = text.words
        if count(solution) >= self.problem.cap:
            return []
        known = self._neighbours.setdefault(solution, {})
        found = []
        for position in range(len(solution)) if indices_to_modify is None else map(int, indices_to_modify):
            if position not in known:
                choices = () if solution[position] else range(1, self.problem.sizes[position] + 1)
                known[position] = [
                    Neighbour(solution, position, choice)
                    for choice in choices
                    if self._allows(assign(solution, position, choice))
                ]
            found += known[position]
        return found

    def filter_transformations(self, texts: list[Text], current: Text, original_text: Text) -> list[Text]:
        return [text for text in texts if count(text.words) <= self.problem.cap and self._allows(text.words)]

    def get_goal_results(self, texts: list[Text]) -> tuple[list[Text], bool]:
        """Never says that the search is over: SearchOver does. A text scored before is no new proposal."""
        if fresh := [text for text in texts if text.score is None]:
            with self._generators.swapped():
                probes = [text for text in fresh if isinstance(text, Probe)]
                outcomes = self._probe(probes) if probes else self.problem.evaluate([t.words for t in fresh])
                for text, outcome in zip(fresh, outcomes, strict=True):
                    self._score(text, outcome or Outcome(False, 0.0))
        return texts, False

    def _allows(self, solution: Solution) -> bool:
        self.problem.referee.gate.check_time()
        return self.problem.allows(solution)

    def _score(self, text: Text, outcome: Outcome) -> None:
        """The gain over the original: PWWS is defined on that, and the other searches ignore a shift."""
        text.score = max(outcome.f1, 0.0) - self.problem.referee.original.outcome.f1
        if outcome.success:
            text.score += MARGIN_WEIGHT * max(outcome.margins, default=0.0)
            text.goal_status = Status.SUCCEEDED

    def _probe(self, probes: list[Probe]) -> Iterator[Outcome]:
        referee, step = self.problem.referee, self.problem.referee.gate.victim.batch_size
        for start in range(0, len(probes), step):
            inputs = [self._probe_input(probe) for probe in probes[start : start + step]]
            yield from (trial.outcome for trial in referee.judge(inputs, [1] * len(inputs)))

    def _probe_input(self, probe: Probe) -> Input:
        example = self.problem.example
        start, end, _ = self.problem.choices[probe.position][0]
        if not probe.token:  # a deleted word takes a space with it
            if example.text.endswith(" ", 0, start):
                start -= 1
            elif example.text.startswith(" ", end):
                end += 1
        return example.input([(start, end, probe.token)])
