"""The one function that attacks an example, for TextAttack's recipes and the commands alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from textattack_hydra.attack.criterion import Criterion, Task
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.reader import Validation
from textattack_hydra.attack.referee import Referee, Trial
from textattack_hydra.edits import SYNONYMS, Doubtful, Edit, FrontMember, Spans
from textattack_hydra.errors import VictimError
from textattack_hydra.stops import SearchOver, Stop

MOST_SETBACKS = 5  # answers of one search that were not upheld, after which the row is left unsettled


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
    validity: float | None
    proven_minimal: bool
    progress: list[list[int]]
    front: list[FrontMember]
    doubtful: list[Doubtful]
    near_miss: FrontMember | None
    unanswered: list[VictimError | None]  # why, for each edited text that got no class
    kinds: dict[str, bool | None]  # whether each kind of edit alone breaks it; None if that is unsettled


def attack_example(
    example: Example,
    task: Task,
    gate: Gate,
    search: Search,
    rate: float,
    seed: int,
    validation: Validation = Validation(),
) -> Finding:
    """`rate` is the largest share of the words that a success may change."""
    referee = Referee(example, task, gate, rate, validation)
    skip = referee.criterion.skip
    stop, choice, front = SearchResult(skip) if skip else search_until_upheld(referee, search, seed)
    spans = choice or ()
    if stop == Stop.PROVEN_MINIMAL and len(spans) > 1 and (gate.victim.rechecks or referee.unanswered):
        stop = Stop.CONVERGED  # a smaller flip may have been denied, or gone unanswered
    return Finding(
        referee.criterion,
        stop,
        referee.flips[spans] if spans else referee.original,
        referee.edits(spans),
        referee.chance(spans, referee.flips[spans]) if spans else None,
        len(spans) == 1 or (len(spans) > 1 and stop == Stop.PROVEN_MINIMAL),
        referee.progress,
        list(front),
        referee.best_doubtful(),
        referee.member(*referee.near_miss) if referee.near_miss and not spans else None,
        list(referee.unanswered.values()),
        _by_kind(referee, spans, stop),
    )


def _by_kind(referee: Referee, spans: Spans, stop: Stop) -> dict[str, bool | None]:
    if referee.by_kind:  # the search with all kinds may have found what one kind's own search missed
        used = {referee.kinds[span] for span in spans}
        return referee.by_kind | dict.fromkeys(used if len(used) == 1 else (), True)
    open_kinds = (kind for span, kind in referee.kinds.items() if span not in referee.reader.banned)
    kinds = {referee.kinds.get(spans[0], SYNONYMS)} if spans else set(open_kinds)
    return dict.fromkeys(kinds, bool(spans) if spans or stop.settles else None)


def search_until_upheld(referee: Referee, search: Search, seed: int) -> SearchResult:
    """A search whose answer is not upheld starts again. What it has asked before then costs nothing."""
    for _ in range(MOST_SETBACKS):
        try:
            result = search(referee, referee.example.random(seed, "search"))
        except SearchOver as over:
            result = SearchResult(over.stop)
        try:
            if (spans := referee.success(result.choice)) is None:
                return SearchResult(_why_unbroken(referee, result.stop), None, result.front)
            if referee.upholds(spans):
                return result._replace(choice=spans)
        except SearchOver as over:
            upheld = referee.keep_upheld()
            return SearchResult(over.stop if upheld else _why_unbroken(referee, over.stop), upheld)
    return SearchResult(Stop.UNCONFIRMED, referee.keep_upheld())


def _why_unbroken(referee: Referee, stop: Stop) -> Stop:
    """A search that ran to its own end shows that the row holds only if every answer was a real one."""
    if referee.unanswered and stop != Stop.TIMED_OUT:
        return Stop.UNANSWERED
    if referee.unconfirmed and stop != Stop.TIMED_OUT:
        return Stop.UNCONFIRMED
    if not stop.settles:
        return stop
    if referee.doubtful:
        return Stop.DOUBTFUL
    if referee.flips:
        return Stop.OVER_CAP
    return stop if referee.near_miss or stop == Stop.OVER_CAP else Stop.NO_SUBSTITUTES
