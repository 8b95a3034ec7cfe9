"""What the victim's answers so far say about every single edit.

A solution's margin is taken to be the original's plus the sum of its edits' effects, give or take their
interplay. The effects are jointly Gaussian, so an answer about one edit also speaks of its like.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from threadpoolctl import ThreadpoolController

from textattack_hydra.evolution.problem import Outcome

# Fitted by benchmarks/refit.py. Parts of an effect's variance: shared with edits that point the same way,
# anywhere in the text; with those at its own position that do; with all at its position; and its own.
ALIKE, ALIKE_HERE, HERE, OWN = 0.25, 0.55, 0.08, 0.12
DRIFT = 0.15  # how far all effects may lean one way together
INTERPLAY = 0.06  # the variance that each further edit adds to an answer
# Not fitted:
NOISE = 0.01  # the variance of an answer about one edit
POSITION_DOUBT, TREND_DOUBT = 3.0, 1  # answers that it takes to outweigh the prior on their importance
LEAST_VARIANCE = 1e-6  # rounding can take a variance below zero
MOST_ANSWERS = 160  # the fit costs their number cubed

# The matrices are small, and BLAS's idle threads spin on the cores that the victim needs next.
one_thread = ThreadpoolController().select(user_api="blas").wrap(limits=1)


class Prior(NamedTuple):
    """One entry for each edit, in units of a typical effect."""

    positions: np.ndarray
    choices: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    directions: np.ndarray  # unit vectors; edits that point the same way have similar effects
    trend: np.ndarray  # something that all effects may be proportional to, with either sign
    closeness: np.ndarray  # of the substitute to its word

    # Where kinds of edit are mixed: each edit's kind, and how many of that kind a solution may have.
    kinds: np.ndarray | None = None
    quotas: np.ndarray | None = None

    unit: float = 1.0  # how many times larger this victim's effects on a score are than the usual

    def take(self, edits: np.ndarray) -> Prior:
        return self._replace(
            **{name: each[edits] for name, each in self._asdict().items() if isinstance(each, np.ndarray)}
        )


class Evidence(NamedTuple):
    """The answers as a belief has read them, in units of the text's own typical effect."""

    edits: list[tuple[int, int] | None]  # the position and choice of each that was tried; None for a push
    prior: Prior  # of those
    asked: np.ndarray  # a row of zeros and ones for each answer
    shifts: np.ndarray  # from the original's margin
    variances: np.ndarray
    offset_variance: float
    unit: float


class Posterior(NamedTuple):
    """The result of a fit. The arrays have an entry, or a column, for each edit."""

    offset: float  # the original's margin
    offset_variance: float
    mean: np.ndarray
    variance: np.ndarray
    deviation: np.ndarray  # the variance's root, at the belief's scale
    # The covariance of the effects costs too much to form at each fit, so its rows are made from these.
    with_offset: np.ndarray
    explained: np.ndarray
    importance: np.ndarray
    trend: np.ndarray


class Belief(ABC):
    posterior: Posterior  # of the latest fit
    offset_variance = 0.0  # of the original's margin

    @one_thread
    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        self.same_position = prior.positions[:, None] == prior.positions
        alike = (prior.directions @ prior.directions.T).astype(np.float32)
        spreads = np.outer(prior.spread, prior.spread).astype(np.float32)
        self._shared = spreads * (ALIKE * alike + DRIFT**2)
        self._local = spreads * self.same_position * (ALIKE_HERE * alike**2 + HERE)
        self._local[np.diag_indices_from(alike)] += OWN * prior.spread**2
        self._importance = np.ones(prior.positions.max() + 1)
        self._trend_weight = self.scale = 1.0
        self._asked = np.zeros((0, len(alike)), dtype=np.float32)  # a row of zeros and ones for each answer
        # Its products with the two covariances, which would be most of a fit's work on a long text.
        self._asked_shared, self._asked_local = self._asked, self._asked
        self.banned = np.zeros(len(alike), dtype=bool)
        self.tried = np.zeros(len(alike), dtype=int)

    @abstractmethod
    def _observed_margins(self, focus: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The original's margin against each rival class, each answer's margins, and their variances."""

    @abstractmethod
    def _learn(self, inverse: np.ndarray, residuals: np.ndarray) -> None:
        """Called by each fit with the answers' inverse Cholesky factor and whitened residuals."""

    @abstractmethod
    def worth_testing(self, insertions: np.ndarray) -> np.ndarray:
        """How worthwhile it is to test each edit along with an offspring, given the odds of inserting it."""

    @abstractmethod
    def has_room(self, edits: Sequence[int]) -> bool:
        """Whether the answer about a solution would still be telling with one more edit."""

    def observe(self, edits: Sequence[int], outcome: Outcome) -> None:
        edits, row = list(edits), np.zeros(len(self.tried), dtype=np.float32)
        row[edits] = 1
        self._asked = np.vstack([self._asked, row])
        self._asked_shared = np.vstack([self._asked_shared, self._shared[edits].sum(axis=0)])
        self._asked_local = np.vstack([self._asked_local, self._local[edits].sum(axis=0)])
        self.tried[edits] += 1

    @one_thread
    def fit(self, size: int, focus: Sequence[int]) -> None:
        """Update the effects near `focus`, against the class that `size` edits are likeliest to reach."""
        offsets, margins, noise = self._observed_margins(focus)
        prior, asked, local = self.prior, self._asked, self._asked_local
        importance, trend = self._importance[prior.positions], prior.trend * np.sqrt(self._trend_weight)
        reach = self._asked_shared + local * importance + np.outer(asked @ trend, trend)
        covariance = reach @ asked.T + self.offset_variance + np.diag(noise)
        factor = cholesky(covariance, lower=True, check_finite=False)
        inverse = solve_triangular(factor, np.eye(len(asked)), lower=True, check_finite=False)
        residuals = inverse @ (margins - offsets - (asked @ prior.mean)[:, None])
        explained = inverse @ reach
        offset_explained = inverse.sum(axis=1) * self.offset_variance
        with_offset = -offset_explained @ explained
        offset_left = self.offset_variance - offset_explained @ offset_explained
        before = np.diag(self._shared) + np.diag(self._local) * importance + trend**2
        variance = np.maximum(before - (explained**2).sum(axis=0), 0)
        means = prior.mean + residuals.T @ explained
        offsets = offsets + offset_explained @ residuals

        self._learn(inverse, residuals)
        deviation = np.sqrt(self.scale * variance)
        rival = self._likeliest_rival(offsets, means + deviation, size) if len(offsets) > 1 else 0
        offset, mean = offsets[rival], means[rival]
        self.posterior = Posterior(
            offset, offset_left, mean, variance, deviation, with_offset, explained, importance, trend
        )
        self._reweigh(inverse @ asked, inverse @ local, residuals)

    def evidence(self) -> Evidence:
        """Against the class that was closest to the original's."""
        self.fit(1, focus=())
        offsets, margins, variances = self._observed_margins(())
        tried, closest, size = np.flatnonzero(self._asked.any(axis=0)), offsets.argmax(), np.sqrt(self.scale)
        prior = self.prior.take(tried)
        pairs = zip(prior.positions.tolist(), prior.choices.tolist(), strict=True)
        edits = [(position, choice) if choice else None for position, choice in pairs]
        shifts = (margins[:, closest] - offsets[closest]) / size
        return Evidence(
            edits, prior, self._asked[:, tried], shifts, variances, self.offset_variance, prior.unit * size
        )

    def covariance_with(self, edits: Sequence[int]) -> np.ndarray:
        """Of each effect with the margin of the solution that has these edits."""
        rows, posterior = list(edits), self.posterior
        local = self._local[rows].sum(axis=0) * posterior.importance
        before = self._shared[rows].sum(axis=0) + local + posterior.trend[rows].sum() * posterior.trend
        return before - posterior.explained[:, rows].sum(axis=1) @ posterior.explained + posterior.with_offset

    def margin(self, edits: Sequence[int], covariance: np.ndarray | None = None) -> tuple[float, float]:
        """The mean and variance of a solution's margin."""
        rows, posterior = list(edits), self.posterior
        covariance = self.covariance_with(rows) if covariance is None else covariance
        variance = posterior.offset_variance + (covariance + posterior.with_offset)[rows].sum()
        return posterior.offset + posterior.mean[rows].sum(), max(variance, LEAST_VARIANCE)

    def insertion_odds(self, edits: Sequence[int]) -> np.ndarray:
        """For each edit added to these: the margin in standard deviations, so above 0 a flip is likely."""
        posterior, covariance = self.posterior, self.covariance_with(edits)
        mean, variance = self.margin(edits, covariance)
        variances = np.maximum(variance + 2 * covariance + posterior.variance, 0) + noise_of(len(edits) + 1)
        odds: np.ndarray = (mean + posterior.mean) / np.sqrt(self.scale * variances)
        odds[self.ruled_out(edits)] = -np.inf
        return odds

    def ruled_out(self, edits: Sequence[int]) -> np.ndarray:
        """The edits that cannot join these."""
        rows, kinds = list(edits), self.prior.kinds
        out: np.ndarray = self.banned | self.same_position[rows].any(axis=0)
        return out if kinds is None else out | ((kinds[rows, None] == kinds).sum(axis=0) >= self.prior.quotas)

    def _likeliest_rival(self, offsets: np.ndarray, hopes: np.ndarray, size: int) -> int:
        starts = np.flatnonzero(np.diff(self.prior.positions, prepend=-1))
        best_by_position = np.maximum.reduceat(hopes, starts, axis=1)
        return int((offsets + np.sort(best_by_position)[:, -size:].sum(axis=1)).argmax())

    def _reweigh(self, asked: np.ndarray, local: np.ndarray, residuals: np.ndarray) -> None:
        """A few words carry most of a decision: widen the positions that moved it and narrow the others.

        This is one damped step of MacKay's update for automatic relevance determination.
        """
        positions, importance = self.prior.positions, self._importance
        pull = residuals.T @ asked
        moved = np.bincount(positions, (pull * (residuals.T @ local)).mean(axis=0)) / self.scale
        seen = np.bincount(positions, (asked * local).sum(axis=0))
        self._importance = _damped(importance, moved, seen, POSITION_DOUBT)
        trend = asked @ self.prior.trend
        moved = ((pull @ self.prior.trend) ** 2).mean() / self.scale
        self._trend_weight = float(_damped(np.array(self._trend_weight), moved, trend @ trend, TREND_DOUBT))

    def _keep(self, usefulness: np.ndarray) -> np.ndarray:
        kept = np.sort(np.argsort(-usefulness, kind="stable")[:MOST_ANSWERS])
        self._asked = self._asked[kept]
        self._asked_shared, self._asked_local = self._asked_shared[kept], self._asked_local[kept]
        return kept


def _damped(weight: np.ndarray, moved: np.ndarray, seen: np.ndarray, doubt: float) -> np.ndarray:
    return np.sqrt(weight * (doubt + np.maximum(moved, 0) * weight**2) / (doubt + seen * weight))


def noise_of(edits: int | np.ndarray) -> np.ndarray:
    return NOISE + INTERPLAY * np.maximum(np.asarray(edits) - 1, 0)
