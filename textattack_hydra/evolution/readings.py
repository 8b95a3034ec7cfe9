"""The two kinds of answer that a belief learns from: scores and labels."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from textattack_hydra.evolution.belief import MOST_ANSWERS, Belief, Prior, noise_of
from textattack_hydra.evolution.problem import Outcome

RIVALS = 3
# From labels alone, how far the original is from the boundary must be guessed, in typical effects.
DISTANCE, DISTANCE_DOUBT = 5.0, 3.0
FULL_GROUP = -0.6  # odds at which a flip would no longer single anything out


class ScoreBelief(Belief):
    """Each answer is a margin, against each of the classes that were closest to the original's."""

    def __init__(self, prior: Prior, original: Sequence[float]) -> None:
        super().__init__(prior)
        self._rivals = np.argsort(original)[-RIVALS:]
        self._unit = np.sqrt(0.075 * abs(max(original))) + 0.02  # a surer model's effects are larger
        self._margins = self._in_units(original)  # the original's, and then each answer's

    def observe(self, edits: Sequence[int], outcome: Outcome) -> None:
        if outcome.margins:
            super().observe(edits, outcome)
            self._margins = np.vstack([self._margins, self._in_units(outcome.margins)])

    def riders(self, insertions: np.ndarray) -> np.ndarray:
        return np.where(self.tried, -np.inf, self.mean + 2 * np.sqrt(self.scale * self.variance))

    def has_room(self, edits: Sequence[int]) -> bool:
        return True

    def _in_units(self, margins: Sequence[float]) -> np.ndarray:
        scaled: np.ndarray = np.array(margins)[None, self._rivals] / self._unit
        return scaled

    def _readings(self, focus: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if len(self._asked) > MOST_ANSWERS:
            self._margins = self._margins[[0, *1 + self._keep(self._margins[1:].max(axis=1))]]
        # Solutions near the focus share its interplay, so among them a sum of effects is nearly exact.
        sizes = self._asked.sum(axis=1)
        distances = sizes + len(focus) - 2 * self._asked[:, list(focus)].sum(axis=1)
        # Transformers' margins level off far from the boundary. Stretching the ends makes effects add up.
        ceiling = 1.1 * np.abs(self._margins).max(axis=0) + 0.3 / self._unit
        margins = ceiling * np.arctanh(self._margins / ceiling)
        return margins[0], margins[1:], noise_of(np.minimum(sizes, 1 + distances / 2))

    def _learn(self, inverse: np.ndarray, residuals: np.ndarray) -> None:
        self.scale = (2 + (residuals**2).sum(axis=0).mean()) / (2 + len(residuals))


class LabelBelief(Belief):
    """Each answer is only the margin's sign. Expectation propagation stands a Gaussian reading in for it."""

    offset_variance = DISTANCE_DOUBT**2

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior)
        self._signs, self._means, self._variances = np.zeros((3, 0))

    def observe(self, edits: Sequence[int], outcome: Outcome) -> None:
        sign = np.array([1.0 if outcome.success else -1.0])
        mean, variance = map(np.array, self.margin(edits))
        mean, variance = _reading(sign, mean, variance, noise_of(len(edits)))
        super().observe(edits, outcome)
        self._signs = np.append(self._signs, sign)
        self._means, self._variances = np.append(self._means, mean), np.append(self._variances, variance)

    def riders(self, insertions: np.ndarray) -> np.ndarray:
        return insertions.copy()

    def has_room(self, edits: Sequence[int]) -> bool:
        mean, variance = self.margin(edits)
        return bool(mean / np.sqrt(variance + noise_of(len(edits))) < FULL_GROUP)

    def _readings(self, focus: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if len(self._asked) > MOST_ANSWERS:
            kept = self._keep(-self._variances)
            self._signs, self._means, self._variances = (
                self._signs[kept],
                self._means[kept],
                self._variances[kept],
            )
        return np.array([-DISTANCE]), self._means[:, None], self._variances

    def _learn(self, inverse: np.ndarray, residuals: np.ndarray) -> None:
        """Read each answer again in the light of all the others, going half way."""
        precision = (inverse**2).sum(axis=0)
        others_mean = self._means - (residuals[:, 0] @ inverse) / precision
        others_variance = np.maximum(1 / precision - self._variances, 1e-6)
        means, variances = _reading(
            self._signs, others_mean, others_variance, noise_of(self._asked.sum(axis=1))
        )
        blended = 2 / (1 / self._variances + 1 / variances)
        self._means = blended * (self._means / self._variances + means / variances) / 2
        self._variances = blended


def _reading(
    sign: np.ndarray, mean: np.ndarray, variance: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian reading that moves a belief about a margin as far as learning its sign would."""
    deviation = np.sqrt(variance + noise)
    odds = sign * mean / deviation
    hazard = np.exp(-(odds**2) / 2 - log_ndtr(odds)) / np.sqrt(2 * np.pi)
    shrinkage = np.clip(hazard * (hazard + odds), 1e-4, 1)
    return mean + sign * deviation * hazard / shrinkage, (variance + noise) / shrinkage - variance
