"""An example as a `Problem` on integer vectors: a position for each place, a choice for each edit."""

import math
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.referee import Referee
from textattack_hydra.edits import Span, Spans
from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.population import Member
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import Solution, original
from textattack_hydra.networks.encoders import Similarity
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.substitutes.words import Slot, apply_edits

Algorithm = Callable[["TextProblem", Random], SearchResult]


class Company(NamedTuple):
    """For a search that is one of several on a text."""

    known: Mapping[Spans, Outcome] = {}
    quotas: Mapping[str, int] = {}  # the most edits of each kind, if kinds are mixed
    any_flip_will_do: bool = False


class TextProblem:
    """Slots that overlap share a position, so that no solution holds two edits of one character."""

    patience = math.inf  # proposals in a row that may be repeats

    def __init__(
        self,
        referee: Referee,
        slots: list[Slot],
        similarity: Similarity,
        allows: Callable[[Spans], bool] | None,
        company: Company = Company(),  # noqa: B008
    ) -> None:
        self.company = company
        self.referee, self.example, self._similarity, self._allows = (
            referee,
            referee.example,
            similarity,
            allows,
        )
        self.slots = sorted(slots, key=lambda slot: (slot.start, slot.end))
        self.choices = _by_position(self.slots)
        self.sizes, self.cap = [len(spans) for spans in self.choices], referee.cap
        self.outcomes: dict[Solution, Outcome | None] = {original(self.sizes): referee.original.outcome}
        self._similarities: dict[Solution, float] = {}
        self._repeats = 0
        self._places = {
            span: (position, choice)
            for position, spans in enumerate(self.choices)
            for choice, span in enumerate(spans, 1)
        }

    @property
    def is_constrained(self) -> bool:
        return self._allows is not None

    @property
    def banned(self) -> list[tuple[int, int]]:
        return [self._places[span] for span in self.referee.reader.banned if span in self._places]

    def spans(self, solution: Solution) -> Spans:
        return tuple([spans[c - 1] for spans, c in zip(self.choices, solution, strict=True) if c])

    def solution(self, spans: Spans) -> Solution | None:
        """None unless it has every one of the edits."""
        choices = dict(self._places[span] for span in spans if span in self._places)
        return (
            tuple(choices.get(at, 0) for at in range(len(self.sizes))) if len(choices) == len(spans) else None
        )

    def allows(self, solution: Solution) -> bool:
        allows, banned, quotas = self._allows, self.referee.reader.banned, self.company.quotas
        if not allows and not banned and not quotas:
            return True
        spans = self.spans(solution)
        kinds = [self.referee.kinds[span] for span in spans] if quotas else []
        is_within = all(kinds.count(kind) <= quota for kind, quota in quotas.items())
        return is_within and banned.isdisjoint(spans) and (allows is None or allows(spans))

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
            scores = [float(score) for score in self._similarity(self.example.text, texts)]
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
            if self.company.any_flip_will_do and self.referee.success(None):
                raise SearchOver(Stop.CONVERGED)


def _by_position(slots: list[Slot]) -> list[list[Span]]:
    positions: list[list[Span]] = []
    last, reached = None, 0
    for slot in slots:
        if slot.start >= reached and (slot.start, slot.end) != last:  # two insertions at one spot overlap too
            positions.append([])
        positions[-1] += [(slot.start, slot.end, new) for new in slot.substitutes]
        last, reached = (slot.start, slot.end), max(reached, slot.end)
    return positions
