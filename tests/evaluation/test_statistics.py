import math

import pandas as pd
import pytest

from textattack_hydra.evaluation import statistics


def test_a_share_of_zero_keeps_wilsons_upper_bound():
    z_squared = 1.959964**2
    assert statistics.proportion(0, 20) == {
        "value": 0,
        "low": 0,
        "high": pytest.approx(z_squared / (20 + z_squared)),
        "n": 20,
    }


def test_a_means_interval_is_about_two_standard_errors_wide_on_each_side():
    estimate = statistics.mean([0, 2] * 200 + [math.nan])
    assert (estimate["value"], estimate["n"]) == (1, 400)
    assert (estimate["low"], estimate["high"]) == pytest.approx((0.902, 1.098), abs=0.012)


def test_one_value_has_no_interval():
    assert statistics.mean([3]) == {"value": 3, "low": None, "high": None, "n": 1}


def test_a_rise_compares_totals_and_is_undefined_from_zero():
    assert statistics.rise([0, 4], [1, 4])["value"] == 0.25
    assert statistics.rise([0, 0], [1, 0]) == {"value": None, "low": None, "high": None, "n": 2}


def test_mcnemar_counts_only_the_pairs_that_disagree():
    test = statistics.mcnemar([True] * 6 + [False] + [True] * 93, [False] * 6 + [True] * 94)
    assert test == {"difference": 0.05, "p": pytest.approx(2 * (1 + 7) / 2**7), "n": 100}


def test_wilcoxon_leaves_out_incomplete_pairs():
    test = statistics.wilcoxon([2, 4, 6, 8, 10, 12, math.nan], [1, 2, 3, 4, 5, 6, 7])
    assert test == {"difference": 3.5, "p": pytest.approx(2 / 2**6), "n": 6}


def test_samples_equal_but_for_rounding_do_not_differ():
    assert statistics.wilcoxon([0.1 + 0.2] * 30, [0.3] * 30)["p"] == 1


@pytest.mark.parametrize(
    ("both", "only_after", "only_before", "neither", "interval"),
    [(30, 0, 0, 0, (-0.1135, 0.1135)), (36, 12, 2, 0, (0.0569, 0.3404)), (20, 12, 2, 16, (0.0562, 0.3292))],
)
def test_a_paired_change_has_newcombes_interval(both, only_after, only_before, neither, interval):
    before = pd.Series([1] * both + [0] * only_after + [1] * only_before + [0] * neither)
    after = pd.Series([1] * (both + only_after) + [0] * (only_before + neither))
    change = statistics.change_of_share(before, after)["change"]
    assert (change["low"], change["high"]) == pytest.approx(interval, abs=1e-4)
