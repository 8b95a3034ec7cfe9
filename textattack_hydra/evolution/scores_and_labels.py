"""The two beliefs: one that learns from scores, and one from labels alone."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from textattack_hydra.evolution.belief import LEAST_VARIANCE, MOST_ANSWERS, Belief, Prior, noise_of
from textattack_hydra.evolution.problem import Outcome

# Fitted by benchmarks/refit.py:
UNIT_GROWTH, UNIT_FLOOR = 0.075, 0.02  # a typical effect in log-odds: a surer model's effects are larger
CEILING_RATIO, CEILING_GAP = 1.1, 0.3  # where margins level off, from the largest log-odds seen
DISTANCE, DISTANCE_DEVIATION = 5.0, 3.0  # from the boundary, in typical effects, which labels do not show
# Not fitted:
RIVALS = 3
OPTIMISM = 2  # standard deviations in an untried edit's favour
SCALE_DOUBT = 2  # answers that it takes to outweigh the guess at a typical effect
FULL_GROUP = -0.6  # odds at which a flip would no longer single anything out
LEAST_SHRINKAGE = 1e-4  # keeps the variance of a foregone answer finite


class ScoreBelief(Belief):
    """Each answer is a margin, against each of the classes that were closest to the original's."""

    def __init__(self, prior: Prior, original: Sequence[float]) -> None:
        super().__init__(prior)
        self._rivals = np.argsort(original)[-RIVALS:]
        self._unit = prior.unit * (np.sqrt(UNIT_GROWTH * abs(max(original))) + UNIT_FLOOR)
        self._margins = self._in_units(original)  # the original's, and then each answer's

    def observe(self, edits: Sequence[int], outcome: Outcome) -> None:
        if outcome.margins:
            super().observe(edits, outcome)
            self._margins = np.vstack([self._margins, self._in_units(outcome.margins)])

    def worth_testing(self, insertions: np.ndarray) -> np.ndarray:
        return np.where(self.tried, -np.inf, self.posterior.mean + OPTIMISM * self.posterior.deviation)

    def has_room(self, edits: Sequence[int]) -> bool:
        return True

    def _in_units(self, margins: Sequence[float]) -> np.ndarray:
        return np.array(margins)[None, self._rivals] / self._unit

    def _observed_margins(self, focus: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if len(self._asked) > MOST_ANSWERS:
            self._margins = self._margins[[0, *1 + self._keep(self._margins[1:].max(axis=1))]]
        # Solutions near the focus share its interplay, so among them a sum of effects is nearly exact.
        sizes = self._asked.sum(axis=1)
        distances = sizes + len(focus) - 2 * self._asked[:, list(focus)].sum(axis=1)
        # Transformers' margins level off far from the boundary. Stretching the ends makes effects add up.
        ceiling = CEILING_RATIO * np.abs(self._margins).max(axis=0) + CEILING_GAP / self._unit
        margins = ceiling * np.arctanh(self._margins / ceiling)
        return margins[0], margins[1:], noise_of(np.minimum(sizes, 1 + distances / 2))

    def _learn(self, inverse: np.ndarray, residuals: np.ndarray) -> None:
        self.scale = (SCALE_DOUBT + (residuals**2).sum(axis=0).mean()) / (SCALE_DOUBT + len(residuals))


class LabelBelief(Belief):
    """Each answer is only the margin's sign. Expectation propagation stands a noisy margin in for it."""

    offset_variance = DISTANCE_DEVIATION**2

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior)
        self._signs, self._means, self._variances = np.zeros((3, 0))

    def observe(self, edits: Sequence[int], outcome: Outcome) -> None:
        sign = np.array([1.0 if outcome.success or outcome.refused else -1.0])
        mean, variance = map(np.array, self.margin(edits))
        mean, variance = _margin_from_sign(sign, mean, variance, noise_of(len(edits)))
        super().observe(edits, outcome)
        self._signs = np.append(self._signs, sign)
        self._means, self._variances = np.append(self._means, mean), np.append(self._variances, variance)

    def worth_testing(self, insertions: np.ndarray) -> np.ndarray:
        return insertions.copy()

    def has_room(self, edits: Sequence[int]) -> bool:
        mean, variance = self.margin(edits)
        return bool(mean / np.sqrt(variance + noise_of(len(edits))) < FULL_GROUP)

    def _observed_margins(self, focus: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if len(self._asked) > MOST_ANSWERS:
            kept = self._keep(-self._variances)
            self._signs, self._means = self._signs[kept], self._means[kept]
            self._variances = self._variances[kept]
        return np.array([-DISTANCE]), self._means[:, None], self._variances

    def _learn(self, inverse: np.ndarray, residuals: np.ndarray) -> None:
        """Read each answer again in the light of all the others, going half way."""
        precision = (inverse**2).sum(axis=0)
        others_mean = self._means - (residuals[:, 0] @ inverse) / precision
        others_variance = np.maximum(1 / precision - self._variances, LEAST_VARIANCE)
        noise = noise_of(self._asked.sum(axis=1))
        means, variances = _margin_from_sign(self._signs, others_mean, others_variance, noise)
        blended = 2 / (1 / self._variances + 1 / variances)
        self._means = blended * (self._means / self._variances + means / variances) / 2
        self._variances = blended


def _margin_from_sign(
    sign: np.ndarray, mean: np.ndarray, variance: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The noisy margin, and its variance, that moves a belief as far as learning the sign would."""
    deviation = np.sqrt(variance + noise)
    odds = sign * mean / deviation
    hazard = np.exp(-(odds**2) / 2 - log_ndtr(odds)) / np.sqrt(2 * np.pi)
    shrinkage = np.clip(hazard * (hazard + odds), LEAST_SHRINKAGE, 1)
    return mean + sign * deviation * hazard / shrinkage, (variance + noise) / shrinkage - variance
