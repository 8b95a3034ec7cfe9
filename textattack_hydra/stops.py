"""Why the attack on a row ended."""

from enum import StrEnum
from typing import Literal, Self

# What a row counts as when it ends for this reason without a success.
Ending = Literal["held", "untested", "skipped", "bad row", "outage"]


class Stop(StrEnum):
    ending: Ending
    wording: str

    def __new__(cls, value: str, ending: Ending = "held", wording: str = "") -> Self:
        stop = str.__new__(cls, value)
        stop._value_, stop.ending, stop.wording = value, ending, wording
        return stop

    CONVERGED = "converged", "held", "The search stopped improving"
    PROVEN_MINIMAL = "proven minimal", "held", "No smaller change would do"
    GENERATIONS = "generations", "held", "The search used all its generations"
    REPEATS = "repeats", "held", "The search found nothing new to ask"
    OVER_CAP = "over cap", "held", "Flipped only by changing too many words"
    BUDGET_SPENT = "budget spent", "held", "The query budget ran out"
    UNCONFIRMED = "unconfirmed", "held", "A flip did not repeat"
    TIMED_OUT = "timed out", "untested", "The time limit ran out"
    NO_SUBSTITUTES = "no substitutes", "untested", "No word had a substitute"
    MISCLASSIFIED = "misclassified", "skipped", "Wrong before any change"
    ALREADY_AT_TARGET = "already at target", "skipped", "Already in the target class"
    BAD_ROW = "bad row", "bad row", "A bad text or label"
    VICTIM_ERROR = "victim error", "outage", "The model gave no usable answer"
    ATTACK_ERROR = "attack error", "outage", "The attack itself failed"

    @property
    def is_retried(self) -> bool:
        """Whether a resumed run attacks the row again."""
        return self.ending == "outage"


class SearchOver(Exception):
    """Raised through a search to end it."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop)
        self.stop = stop
