"""An example as a `Problem` on integer vectors: a position for each slot, a choice for each substitute."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from random import Random

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.referee import Referee
from textattack_hydra.edits import SYNONYMS, Span, Spans
from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.population import Member
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import Solution, original
from textattack_hydra.networks.encoders import Similarity
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.substitutes.words import Slot, apply_edits

Algorithm = Callable[["TextProblem", Random], SearchResult]


@dataclass(frozen=True)
class SlotSearch:
    """A `Search` that runs an algorithm over the slots of a text."""

    algorithm: Algorithm
    slots: Callable[[str], list[Slot]]
    similarity: Similarity
    allows: Callable[[Spans], bool] | None = None

    def __call__(self, referee: Referee, rng: Random) -> SearchResult:
        example = referee.example
        reach = referee.gate.victim.reach(example.texts, example.field % len(example.texts))
        slots = [slot for slot in self.slots(example.text) if slot.start < reach]
        referee.kinds |= {(slot.start, slot.end, new): SYNONYMS for slot in slots for new in slot.substitutes}
        referee.reader.screen(referee.kinds)
        if slots := _without(slots, referee.reader.banned):
            return self.algorithm(TextProblem(referee, slots, self), rng)
        return SearchResult(Stop.CONVERGED)


def _without(slots: list[Slot], banned: Container[Span]) -> list[Slot]:
    left = (
        slot._replace(
            substitutes=tuple(new for new in slot.substitutes if (slot.start, slot.end, new) not in banned)
        )
        for slot in slots
    )
    return [slot for slot in left if slot.substitutes]


class TextProblem:
    patience = math.inf  # proposals in a row that may be repeats

    def __init__(self, referee: Referee, slots: list[Slot], search: SlotSearch) -> None:
        self.referee, self.example, self.slots, self._search = referee, referee.example, slots, search
        self.sizes, self.cap = [len(slot.substitutes) for slot in slots], referee.cap
        self.outcomes: dict[Solution, Outcome | None] = {original(self.sizes): referee.original.outcome}
        self._similarities: dict[Solution, float] = {}
        self._repeats = 0
        self._places = {
            (slot.start, slot.end, new): (position, choice)
            for position, slot in enumerate(slots)
            for choice, new in enumerate(slot.substitutes, 1)
        }

    @property
    def banned(self) -> list[tuple[int, int]]:
        return [self._places[span] for span in self.referee.reader.banned if span in self._places]

    def spans(self, solution: Solution) -> Spans:
        pairs = zip(self.slots, solution, strict=True)
        return tuple([(slot.start, slot.end, slot.substitutes[c - 1]) for slot, c in pairs if c])

    def allows(self, solution: Solution) -> bool:
        allows, banned = self._search.allows, self.referee.reader.banned
        if not allows and not banned:
            return True
        spans = self.spans(solution)
        return banned.isdisjoint(spans) and (allows is None or allows(spans))

    def evaluate(self, solutions: Sequence[Solution]) -> list[Outcome | None]:
        fresh: dict[Solution, None] = {}
        for solution in solutions:
            if solution in self.outcomes or solution in fresh:
                self._repeats += 1
                continue
            self._repeats = 0
            if self.allows(solution):
                fresh[solution] = None
            else:
                self.outcomes[solution] = None
                self.referee.gate.check_time()
        if fresh:
            self._ask(list(fresh))
        elif self._repeats >= self.patience:
            raise SearchOver(Stop.REPEATS)
        return [self.outcomes[solution] for solution in solutions]

    def similarity(self, solutions: Sequence[Solution]) -> list[float]:
        if fresh := [s for s in dict.fromkeys(solutions) if s not in self._similarities]:
            self.referee.gate.check_time()
            texts = [apply_edits(self.example.text, self.spans(solution)) for solution in fresh]
            scores = [float(score) for score in self._search.similarity(self.example.text, texts)]
            if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
                raise SetupError(f"Expected {len(texts)} finite similarities, and got {scores!r:.200}.")
            self._similarities.update(zip(fresh, scores, strict=True))
        return [self._similarities[solution] for solution in solutions]

    def result(self, stop: Stop, choice: Solution | None, population: Sequence[Member] = ()) -> SearchResult:
        front = [self.referee.member(self.spans(each.solution), each.outcome) for each in population]
        return SearchResult(stop, None if choice is None else self.spans(choice), front)

    def _ask(self, solutions: list[Solution]) -> None:
        step = self.referee.gate.victim.batch_size  # a long text's neighbourhood would not fit in memory
        for start in range(0, len(solutions), step):
            batch = solutions[start : start + step]
            spans = [self.spans(solution) for solution in batch]
            trials = self.referee.judge([*map(self.example.input, spans)], [*map(len, spans)])
            for solution, edits, trial in zip(batch, spans, trials, strict=True):
                self.outcomes[solution] = self.referee.note(edits, trial)
