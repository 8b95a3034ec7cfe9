"""Rows that are repeated over seeds or models say no more than their number allows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from fake_runs import failure, success, write_run

from textattack_hydra.evaluation import statistics
from textattack_hydra.evaluation.metrics import load_examples, summarise_examples

ATTACKS = ["hydratext", "pwws"]
TRIALS, ROWS, SEEDS = 300, 60, 3
UNITS = np.repeat(np.arange(ROWS), SEEDS)


def run_of(folder, places, topic="film"):
    """The first attack breaks all 12 texts, and the second half of them."""
    records = []
    for row, place in enumerate(places, 1):
        text = {"original": f"a fine {topic} with a good cast and great music, part {place}"}
        records.append(success(row, 1 + place % 3, 10 + 7 * place, **text))
        theirs = success(row, 2, 300 - place, **text) if place % 2 else failure(row, **text)
        records.append(theirs | {"attack": "pwws"})
    return load_examples(write_run(folder, records))


def test_identical_seeds_change_no_interval_and_no_p_even_from_a_shuffled_file(tmp_path):
    orders = [range(12), range(12), reversed(range(12))]
    runs = [run_of(tmp_path / str(seed), order) for seed, order in enumerate(orders)]
    once, thrice = (summarise_examples(examples, ATTACKS, [50]) for examples in (runs[0], pd.concat(runs)))
    assert thrice["pwws"]["versus_first"]["success_rate"]["p"] == pytest.approx(2 / 2**6)
    for attack in ATTACKS:
        for key, estimate in once[attack].items():
            if estimate and "value" in estimate:
                assert thrice[attack][key] == pytest.approx(estimate), key
    for key, test in once["pwws"]["versus_first"].items():
        assert thrice["pwws"]["versus_first"][key] == pytest.approx(test), key


def test_rows_of_another_data_set_do_add_evidence(tmp_path):
    examples = pd.concat(run_of(tmp_path / topic, range(12), topic) for topic in ("film", "play"))
    test = summarise_examples(examples, ATTACKS)["pwws"]["versus_first"]["success_rate"]
    assert test == {"difference": -0.5, "p": pytest.approx(2 / 2**12), "n": 24}


@pytest.mark.parametrize("seed", range(10))
def test_the_test_of_success_is_that_of_swapping_each_rows_attacks(seed):
    units = np.repeat(np.arange(8), SEEDS)
    ours, theirs = np.random.default_rng(seed).random((2, len(units))) < [[0.7], [0.4]]
    leads = np.bincount(units, ours.astype(int) - theirs)
    swapped = np.array(list(product([-1, 1], repeat=8))) @ leads
    expected = np.mean(np.abs(swapped) >= abs(leads.sum()))
    assert statistics.mcnemar(ours, theirs, units)["p"] == pytest.approx(expected)


def test_equal_attacks_differ_about_once_in_twenty():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(TRIALS):
        chances = rng.beta(0.3, 0.2, (2, ROWS))[:, UNITS]  # each attack has rows that suit it
        outcomes, costs = rng.random(chances.shape) < chances, chances + rng.normal(0, 0.1, chances.shape)
        tests = statistics.mcnemar(*outcomes, UNITS), statistics.wilcoxon(*costs, UNITS)
        alarms.append([test["p"] < 0.05 for test in (*tests, statistics.mcnemar(*outcomes))])
    of_success, of_costs, if_independent = np.mean(alarms, axis=0)
    assert max(of_success, of_costs) < 0.08
    assert if_independent > 0.12


def test_intervals_cover_the_truth(monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 300)
    rng, covered = np.random.default_rng(0), []
    for _ in range(TRIALS):
        chances = rng.beta(0.3, 0.2, ROWS)[UNITS]  # with a mean of 0.6
        outcomes = rng.random(len(UNITS)) < chances
        estimates = statistics.share(outcomes, UNITS), statistics.mean(outcomes, UNITS)
        covered.append([each["low"] < 0.6 < each["high"] for each in (*estimates, statistics.mean(outcomes))])
    of_shares, of_means, if_independent = np.mean(covered, axis=0)
    assert min(of_shares, of_means) > 0.91
    assert if_independent < 0.87
