"""How long the fast search waits, and what it does meanwhile."""

import math
from typing import NamedTuple


class Effort(NamedTuple):
    patience: float
    polish: int  # exchanges tried for the sake of similarity
    wander: float = 0  # blind offspring to wait for, for each edit
    proves: bool = False  # whether to try every single edit, once two are known to do
    longest_wait: float = math.inf  # in queries, whatever the odds
    least_odds: float = -math.inf  # that end a search with scores, if only positions matter to the victim
    tests_groups: bool = True  # with scores; it pays only where most edits do next to nothing
    share_for_first: float = 1.0  # of the usual wait for a first flip, where two searches divide it


class Tactics(NamedTuple):
    # Queries to wait at fair odds, for each unit of the root of the number of edits.
    wait_for_first: float
    wait_for_smaller: float
    # What a generation does, in turn, while no flip is likely: test edits in groups of this size, or for 0,
    # try solutions near the boundary.
    turns: tuple[int, ...]
    turns_before_any_flip: tuple[int, ...]


EFFORTS = {
    "low": Effort(0.3, 0),
    "medium": Effort(1, 2),
    "high": Effort(2, 5),
    "max": Effort(3, 8, wander=1.25, proves=True),
}
WITH_SCORES = Tactics(62, 8.2, (3,), (3,))
WITH_LABELS = Tactics(260, 52, (0, 4, 1, 4), (0, 0, 0, 4))
WITH_PUSHES = Tactics(140, 26, (0, 1, 4), (0, 1, 4))
WITHIN_CAP = WITH_LABELS._replace(turns=(0, 1), turns_before_any_flip=(0, 1))
