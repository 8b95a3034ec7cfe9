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
from textattack_hydra.stops import SearchOver, Stop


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


def attack_example(
    example: Example, task: Task, gate: Gate, search: Search, rate: float, seed: int
) -> Finding:
    """`rate` is the largest share of the words that a success may change."""
    referee = Referee(example, task, gate, rate)
    try:
        skip = referee.criterion.skip
        stop, choice, front = SearchResult(skip) if skip else search(referee, example.random(seed, "search"))
    except SearchOver as over:
        stop, choice, front = SearchResult(over.stop)
    spans = referee.success(choice) or ()
    if not spans and stop != Stop.TIMED_OUT:
        stop = Stop.OVER_CAP if referee.flips else Stop.UNCONFIRMED if referee.unconfirmed else stop
    elif stop == Stop.PROVEN_MINIMAL and gate.victim.rechecks and len(spans) > 1:
        stop = Stop.CONVERGED  # a rough or unsteady victim may have denied a smaller flip
    return Finding(
        referee.criterion,
        stop,
        referee.flips[spans] if spans else referee.original,
        edits_of(example.text, spans),
        len(spans) == 1 or stop == Stop.PROVEN_MINIMAL,
        referee.progress,
        list(front),
    )
