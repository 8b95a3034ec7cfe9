"""Why the attack on a row ended."""

from enum import StrEnum
from typing import Literal, Self

# What a row counts as when it ends for this reason without a success. Only "held" is evidence of robustness.
Ending = Literal["held", "skipped", "cut off", "untested", "unanswered"]


class Stop(StrEnum):
    ending: Ending
    wording: str  # follows a number of rows

    def __new__(cls, value: str, ending: Ending = "held", wording: str = "") -> Self:
        stop = str.__new__(cls, value)
        stop._value_, stop.ending, stop.wording = value, ending, wording
        return stop

    CONVERGED = "converged", "held", "the search stopped improving"
    PROVEN_MINIMAL = "proven minimal", "held", "no smaller change would do"
    GENERATIONS = "generations", "held", "the search reached its own limit"
    REPEATS = "repeats", "held", "the search found nothing new to ask"
    OVER_CAP = "over cap", "held", "flipped only by changing too many words"
    DOUBTFUL = "doubtful", "held", "flipped only by edits that a reader may not accept"
    MISCLASSIFIED = "misclassified", "skipped", "wrong before any change"
    ALREADY_AT_TARGET = "already at target", "skipped", "already in the target class"
    OTHER_CLASS = "other class", "skipped", "not of a class that is attacked"
    BUDGET_SPENT = "budget spent", "cut off", "cut off by the query budget"
    UNCONFIRMED = "unconfirmed", "cut off", "flipped, but not when checked again"
    REJECTED = "rejected", "cut off", "broke by edits that you rejected, and are yet to be attacked again"
    TIMED_OUT = "timed out", "untested", "timed out"
    NO_SUBSTITUTES = "no substitutes", "untested", "had no word to substitute"
    BAD_ROW = "bad row", "untested", "had a bad text or label"
    UNANSWERED = "unanswered", "unanswered", "got no class for some edited texts"
    VICTIM_ERROR = "victim error", "unanswered", "got no usable answer from the model"
    ATTACK_ERROR = "attack error", "unanswered", "made the attack itself fail"

    @property
    def settles(self) -> bool:
        return self.ending in ("held", "skipped")


class SearchOver(Exception):
    """Raised through a search to end it."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop)
        self.stop = stop
