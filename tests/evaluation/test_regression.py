from random import Random

import pytest

from textattack_hydra.evaluation.regression import Pair, measure

RANK = ["weak", "broken", "passed"].index


def outcome(pairs):
    found = measure(pairs)
    return min((change["outcome"] for change in (found["overall"], *found["classes"])), key=RANK)


def two_draws(rng, classes, rows, decline=0.0):
    """Each row has its own chance of being right, the same for both models but for the decline."""
    chances = [(f"k{label}", rng.betavariate(1, 0.3)) for label in range(classes) for _ in range(rows)]
    return [Pair("", label, rng.random() < p, rng.random() < p - decline) for label, p in chances]


@pytest.mark.parametrize(("classes", "rows"), [(2, 200), (30, 8)])
def test_equal_models_are_seldom_told_apart(classes, rows):
    failed = sum(outcome(two_draws(Random(seed), classes, rows)) != "passed" for seed in range(200))
    assert failed <= 200 * 0.05 / 2


def test_eight_rows_show_a_lost_class_among_77():
    pairs = two_draws(Random(0), 76, 8) + [Pair("", "lost", True, False)] * 8
    assert [each["label"] for each in measure(pairs)["classes"] if each["outcome"] == "weak"] == ["lost"]


@pytest.mark.parametrize("seed", range(60))
def test_unsettling_rows_never_turns_a_failure_into_a_pass_or_the_reverse(seed):
    rng = Random(seed)
    pairs, share = two_draws(rng, 3, 30, rng.uniform(0, 0.3)), rng.random() ** 3
    hidden = [
        p._replace(**{rng.choice(["before", "after"]): None}) if rng.random() < share else p for p in pairs
    ]
    assert outcome(hidden) in (outcome(pairs), "broken")


def test_faults_that_either_search_missed_by_chance_cancel_out():
    lost, steady = [Pair("", "a", True, False)] * 12, [Pair("", "a", n < 700, n < 700) for n in range(1000)]
    missed_now = [Pair("", "a", False, False, is_replayed=True)] * 11
    assert measure(steady + lost)["overall"]["outcome"] == "weak"
    overall = measure(steady + lost + missed_now)["overall"]
    assert (overall["outcome"], overall["before"], overall["after"]) == ("passed", 712, 700)


def test_a_model_that_is_harder_to_search_hides_no_loss():
    lost, held = [Pair("", "a", True, False)] * 30, [Pair("", "a", True, True)] * 60
    missed_now = [Pair("", "a", False, False, is_replayed=True)] * 110
    assert measure(lost + held + missed_now)["overall"]["outcome"] == "weak"
