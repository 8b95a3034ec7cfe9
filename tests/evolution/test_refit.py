from functools import partial

import numpy as np
import pytest

from benchmarks import refit
from textattack_hydra.substitutes.priors import Guesses, Weights

# Far from the shipped weights, so that a fit cannot pass by starting from those.
TRUE = Weights(-0.2, 0.1, 0.3, 0.0, -0.1, 0.25, 0.15, 0.1, -0.1, 0.15, 0.2)
SHARES = {"ALIKE": 0.4, "ALIKE_HERE": 0.1, "HERE": 0.2, "OWN": 0.3}
POSITIONS = np.repeat(np.arange(20), 4)


def guess(features, directions, weights):
    weighted = dict(zip(weights._fields, np.array(weights)[:, None] * features, strict=True))
    spread = np.exp(sum(weighted[name] for name in refit.SPREAD_WEIGHTS))
    spread /= refit.root_mean_square(spread)
    mean = weights.spread * spread + weighted["charge_lost"] + weighted["shift_with_tone"]
    return Guesses(mean, spread, directions, weighted["trend"], None)


def synthetic_text(rng):
    """Effects drawn as the belief supposes, which add up exactly."""
    edits = len(POSITIONS)
    directions = rng.standard_normal((edits, 8))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    guesser = partial(guess, rng.standard_normal((len(TRUE), edits)), directions)
    truth, alike, here = guesser(TRUE), directions @ directions.T, POSITIONS[:, None] == POSITIONS
    covariance = np.tensordot(list(SHARES.values()), [alike, here * alike**2, here, np.eye(edits)], axes=1)
    effects = truth.mean + truth.spread * (np.linalg.cholesky(covariance) @ rng.standard_normal(edits))
    effects += rng.standard_normal() * truth.valence_shift
    original = -rng.uniform(0.1, 8)
    effects *= np.sqrt(0.2 * -original) + 0.1
    sets = np.array([rng.permutation(edits) < size for size in refit.SET_SIZES])
    return refit.Measurement(
        guesser, POSITIONS, original, original + effects, sets, original + sets @ effects
    )


@pytest.fixture(scope="module")
def texts():
    rng = np.random.default_rng(0)
    return [synthetic_text(rng) for _ in range(600)]


def test_recovers_the_numbers_that_made_the_effects(texts):
    fitted = refit.fit_prior(texts) | refit.fit_unit(texts, [text.original for text in texts])
    assert [fitted[name] for name in TRUE._fields] == pytest.approx(TRUE, abs=0.03)
    assert {name: fitted[name] for name in SHARES} == pytest.approx(SHARES, abs=0.07)
    assert (fitted["UNIT_GROWTH"], fitted["UNIT_FLOOR"]) == pytest.approx((0.2, 0.1), abs=0.04)


def test_finds_a_low_ceiling_only_where_margins_level_off(texts):
    def levelled(text):
        return text._replace(
            **{name: 6 * np.tanh(getattr(text, name) / 6) for name in ("original", "singles", "set_margins")}
        )

    assert refit.fit_ceiling(texts[:40])["CEILING_RATIO"] == 5
    assert refit.fit_ceiling([levelled(text) for text in texts[:40]])["CEILING_RATIO"] < 1.5
