"""The one function that attacks an example, for TextAttack's recipes and the commands alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from textattack_hydra.attack.criterion import Criterion, Task
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.referee import Referee, Trial
from textattack_hydra.edits import Edit, FrontMember, Spans, edits_of
from textattack_hydra.errors import VictimError
from textattack_hydra.stops import SearchOver, Stop

MOST_UNCONFIRMED = 5  # answers of one example's search, before the model is taken to be too unsteady


class SearchResult(NamedTuple):
    stop: Stop
    choice: Spans | None = None  # without one, the smallest flip that the search asked about
    front: Sequence[FrontMember] = ()


# A search may be ended by SearchOver at any question to the referee.
Search = Callable[[Referee, Random], SearchResult]


@dataclass(frozen=True)
class Finding:
    criterion: Criterion
    stop: Stop
    trial: Trial  # of the success, or else of the original
    edits: list[Edit]  # empty unless it is a success
    proven_minimal: bool
    progress: list[list[int]]
    front: list[FrontMember]
    near_miss: FrontMember | None
    unanswered: list[VictimError | None]  # why, for each edited text that got no class


def attack_example(
    example: Example, task: Task, gate: Gate, search: Search, rate: float, seed: int
) -> Finding:
    """`rate` is the largest share of the words that a success may change."""
    referee = Referee(example, task, gate, rate)
    skip = referee.criterion.skip
    stop, spans, front = SearchResult(skip) if skip else _search_until_upheld(referee, search, seed)
    if not spans and stop.ending == "held":
        stop = _why_unbroken(referee) or stop
    elif (
        stop == Stop.PROVEN_MINIMAL and len(spans or ()) > 1 and (gate.victim.rechecks or referee.unanswered)
    ):
        stop = Stop.CONVERGED  # a smaller flip may have been denied, or gone unanswered
    if not spans and stop == Stop.BUDGET_SPENT and referee.unanswered:
        stop = Stop.UNANSWERED  # even an attacker's budget was not spent on answers
    return Finding(
        referee.criterion,
        stop,
        referee.flips[spans] if spans else referee.original,
        edits_of(example.text, spans or ()),
        bool(spans) and (len(spans or ()) == 1 or stop == Stop.PROVEN_MINIMAL),
        referee.progress,
        list(front),
        referee.member(*referee.near_miss) if referee.near_miss and not spans else None,
        list(referee.unanswered.values()),
    )


def _search_until_upheld(referee: Referee, search: Search, seed: int) -> SearchResult:
    """A search whose answer is not upheld starts again. What it has asked before then costs nothing."""
    while referee.unconfirmed < MOST_UNCONFIRMED or referee.gate.victim.rechecks:
        try:
            result = search(referee, referee.example.random(seed, "search"))
        except SearchOver as over:
            result = SearchResult(over.stop)
        try:
            if (spans := referee.success(result.choice)) is None or referee.upholds(spans):
                return result._replace(choice=spans)
        except SearchOver as over:
            return SearchResult(over.stop, referee.success(None))
    referee.flips.clear()
    return SearchResult(Stop.UNCONFIRMED)


def _why_unbroken(referee: Referee) -> Stop | None:
    """A search that ran to its own end shows that the row holds only if every answer was a real one."""
    if referee.unanswered:
        return Stop.UNANSWERED
    if referee.unconfirmed:
        return Stop.UNCONFIRMED
    if referee.flips:
        return Stop.OVER_CAP
    return None if referee.near_miss else Stop.NO_SUBSTITUTES
