"""Which answers in low precision are too close to call."""

import math
from dataclasses import dataclass

from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.odds import odds

# In log-odds. An answer stands if its lead is more than the least, and so many times the largest error.
LEAST_LEAD, SAFETY = 0.25, 3
FLOOR = 1e-9  # an error among smaller probabilities does not matter


@dataclass
class NearTies:
    """Each that is asked about again shows the error where it matters most: at the boundary."""

    largest_error: float = 0.0

    def includes(self, rough: Answer) -> bool:
        return _lead(rough) < max(LEAST_LEAD, SAFETY * self.largest_error)

    def note(self, rough: Answer, exact: Answer) -> None:
        self.largest_error = max(self.largest_error, rough.distance(exact, _log_odds))


def _lead(answer: Answer) -> float:
    if answer.label is None or not answer.scores:
        return 0.0
    if answer.scale == "labels":  # each has its threshold at a half
        return min(abs(_log_odds(score)) for score in answer.scores.values())
    *_, second, first = sorted(answer.scores.values())
    return _log_odds(first, second)


def _log_odds(probability: float, against: float | None = None) -> float:
    return math.log(odds(probability, against, FLOOR))
