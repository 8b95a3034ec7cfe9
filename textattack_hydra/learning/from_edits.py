"""What edits do to this victim, from the answers about edited texts.

An edit's effect is a sum over its traits, plus the weights of the words that it gives less those that it
takes, plus what is peculiar to its text. The last part's spread is fitted on the same traits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from textattack_hydra.edits import KINDS
from textattack_hydra.learning.lessons import Lesson, Trials
from textattack_hydra.learning.traits import TEXT_TRAITS, USUAL_WEIGHTS
from textattack_hydra.learning.words import Doubt, Vocabulary, solve

# Not fitted:
DOUBT = Doubt(shared=0.1, own=1.0)
TRAIT_DOUBT = 0.02  # the variance of a trait's weight about the usual one
SPREAD_STIFFNESS, SPREAD_STEPS = 10, 4
UNIT_STIFFNESS = (0.5, 2, 2)
AT_ONE_POSITION, EVERYWHERE = 0.35, 0.02  # the correlation of two effects in one text

TRAITS = len(USUAL_WEIGHTS)


class Calibration(NamedTuple):
    """For one kind of edit: the weights of the traits."""

    mean: np.ndarray = USUAL_WEIGHTS
    log_spread: np.ndarray = np.zeros(TRAITS)
    log_unit: np.ndarray = np.zeros(TEXT_TRAITS)


class EditModel:
    def __init__(self, lessons: Sequence[Lesson], classes: Sequence[str]) -> None:
        texts = [_Text(kind, trials) for lesson in lessons for kind, trials in lesson.trials.items()]
        by_kind = {kind: [text for text in texts if text.kind == kind] for kind in KINDS}
        spreads = {kind: _fit_spread(own) for kind, own in by_kind.items()}
        changes = [change for text in texts for change in text.trials.changes]
        vocabulary = Vocabulary(word for change in changes for word in (*change.taken, *change.given))
        swaps = vocabulary.counts([c.given for c in changes]) - vocabulary.counts([c.taken for c in changes])
        blocks, shifts = zip(*(text.whitened(spreads[text.kind])[:2] for text in texts), strict=True)
        asked = sparse.block_diag([*map(sparse.coo_array, blocks)], format="csr")
        aims = np.vstack([text.aims(classes) for text in texts])
        traits = asked @ np.vstack([text.traits_by_kind() for text in texts])

        def pulls(values: np.ndarray) -> np.ndarray:
            return swaps.T @ ((asked.T @ values)[:, None] * aims)

        def covariance(values: np.ndarray) -> np.ndarray:
            effects = ((swaps @ vocabulary.totals(vocabulary.weights(pulls(values), DOUBT))) * aims).sum(
                axis=1
            )
            return values + asked @ effects + TRAIT_DOUBT * traits @ (values @ traits)

        usual = np.concatenate([text.usual_means for text in texts])
        solution = solve(covariance, np.concatenate(shifts) - asked @ usual)
        self.weights = vocabulary.weights(pulls(solution), DOUBT)
        means = USUAL_WEIGHTS + TRAIT_DOUBT * (solution @ traits).reshape(len(KINDS), TRAITS)
        self.calibrations = {
            kind: Calibration(mean, spreads[kind], _fit_unit(by_kind[kind]))
            for kind, mean in zip(KINDS, means, strict=True)
        }
        information = (asked @ swaps).power(2).sum(axis=0)
        self.certainty = dict(zip(vocabulary.words, 1 - 1 / (1 + DOUBT.own * information), strict=True))


class _Whitened(NamedTuple):
    """With these, a text's answers are independent and have a variance of 1."""

    asked: np.ndarray
    shifts: np.ndarray
    covariance: np.ndarray  # of the edits' effects


class _Text:
    def __init__(self, kind: str, trials: Trials) -> None:
        self.kind, self.trials, changes = kind, trials, trials.changes
        self._asked = np.zeros((len(trials.asked), len(changes)))
        for row, edits in zip(self._asked, trials.asked, strict=True):
            row[edits] = 1
        is_edit = np.array([bool(change.traits) for change in changes])
        self._traits = np.array([change.traits or [0.0] * TRAITS for change in changes])
        self._spread = np.array([change.spread for change in changes])
        self.expected = np.array([change.mean for change in changes])
        self.usual_means = np.where(is_edit, self._traits @ USUAL_WEIGHTS, self.expected)
        # The unit is the text's own, so only the differences between its edits say anything of the spread.
        self.contrasts = (self._traits - self._traits[is_edit].mean(axis=0)) * is_edit[:, None]

    def aims(self, classes: Sequence[str]) -> np.ndarray:
        aim = [self.trials.aim.get(name, 0.0) for name in classes]
        return np.tile(aim, (len(self._spread), 1)) / np.sqrt(2)

    def traits_by_kind(self) -> np.ndarray:
        return np.kron(np.array(KINDS) == self.kind, self._traits)

    def whitened(self, log_spread: np.ndarray) -> _Whitened:
        trials, spread = self.trials, self._spread * np.exp(self.contrasts @ log_spread)
        positions = np.array([change.position for change in trials.changes])
        correlation = AT_ONE_POSITION * (positions[:, None] == positions) + EVERYWHERE
        np.fill_diagonal(correlation, 1)
        covariance = spread[:, None] * correlation * spread
        of_answers = self._asked @ covariance @ self._asked.T + np.diag(trials.variances)
        factor = cholesky(of_answers + trials.offset_variance, lower=True)
        asked, shifts = (solve_triangular(factor, each, lower=True) for each in (self._asked, trials.shifts))
        return _Whitened(asked, shifts, covariance)


def _fit_spread(texts: Sequence[_Text]) -> np.ndarray:
    """Damped Newton steps on the likelihood, about the means that were expected before the answers came."""
    weights = np.zeros(TRAITS)
    for _ in range(SPREAD_STEPS):
        slope, curvature = -SPREAD_STIFFNESS * weights, SPREAD_STIFFNESS * np.eye(TRAITS)
        for text in texts:
            asked, shifts, covariance = text.whitened(weights)
            surprises = shifts - asked @ text.expected
            # Labels have no scale of their own to misjudge.
            scale = (2 + surprises @ surprises) / (2 + len(surprises)) if text.trials.text_traits else 1
            pulls = surprises @ asked
            moved, seen = pulls * (covariance @ pulls) / scale, (asked * (asked @ covariance)).sum(axis=0)
            slope += (moved - seen) @ text.contrasts
            curvature += text.contrasts.T @ (np.maximum(moved + seen, 0)[:, None] * text.contrasts)
        weights += np.linalg.solve(curvature, slope)
    return weights


def _fit_unit(texts: Sequence[_Text]) -> np.ndarray:
    scored = [text.trials for text in texts if text.trials.text_traits]
    traits = np.reshape([trials.text_traits for trials in scored], (-1, TEXT_TRAITS))
    logs = np.array([trials.log_unit for trials in scored])
    return np.linalg.solve(traits.T @ traits + np.diag(UNIT_STIFFNESS), logs @ traits)
