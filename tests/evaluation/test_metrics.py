import json
import random
import subprocess
import sys

import pandas as pd
import pytest
from fake_runs import error, failure, misclassified, record, success, summarise, write_run
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.metrics import at_budget, load_examples, summarise_examples

MIXED = [
    success(1, changed=1, queries=10),
    success(2, changed=3, queries=30),
    failure(3, queries=200),
    failure(4, "timed out", queries=40),
    misclassified(5),
    error(6),
    error(7, "bad row"),
]


def figures_of(folder, records, **options):
    return summarise(write_run(folder, records, **options))["attacks"]["hydratext"]


def share(estimate):
    return estimate["value"], estimate["n"]


def test_each_figure_is_taken_over_its_own_rows(tmp_path):
    figures = figures_of(tmp_path, MIXED)
    assert share(figures["clean_accuracy"]) == (0.8, 5)
    assert share(figures["accuracy_under_attack"]) == (0.4, 5)
    assert share(figures["success_rate"]) == (0.5, 4)
    assert share(figures["queries"]) == (70, 4)
    assert share(figures["words_changed"]) == (2, 2)
    assert share(figures["modification_rate"]) == (0.2, 2)
    assert figures["stop_reasons"]["error"] == {"bad row": 1, "victim error": 1}


def test_failures_that_prove_nothing_are_counted_apart(tmp_path):
    figures = figures_of(
        tmp_path, [*MIXED, failure(8, "no substitutes"), success(9) | {"stop_reason": "timed out"}]
    )
    assert figures["counts"]["inconclusive"] == 2
    assert share(figures["accuracy_if_inconclusive_broke"]) == (1 / 7, 7)


def test_a_row_already_at_the_target_is_right_only_if_its_label_agrees(tmp_path):
    records = [
        record(1, "skipped", "already at target"),
        record(2, "skipped", "already at target", label="negative"),
        success(3),
        success(4),
    ]
    figures = figures_of(tmp_path, records)
    assert share(figures["clean_accuracy"]) == (0.75, 4)
    assert share(figures["accuracy_under_attack"]) == (0.25, 4)
    assert share(figures["success_rate"]) == (1, 2)


def test_a_run_without_labels_claims_no_clean_accuracy(tmp_path):
    figures = figures_of(tmp_path, [success(1), failure(2)], labelled=False)
    assert figures["clean_accuracy"]["value"] is None
    assert figures["accuracy_under_attack"]["value"] == 0.5


@pytest.mark.parametrize("records", [[], [failure(1), failure(2)], [error(1)], [misclassified(1)]])
def test_no_successes_give_valid_json_with_nulls(tmp_path, records):
    summary = summarise(write_run(tmp_path, records, attacks=["hydratext", "pwws"]))
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert summary["attacks"]["hydratext"]["words_changed"]["value"] is None
    assert summary["attacks"]["pwws"]["versus_first"]["queries"] == {"difference": None, "p": None, "n": 0}


def test_attacks_are_compared_on_the_rows_that_they_share(tmp_path):
    ours = [success(1, changed=1), success(2, changed=3), success(3)]
    theirs = [success(1, changed=2, attack="pwws"), failure(2, attack="pwws"), error(3, attack="pwws")]
    attacks = summarise(write_run(tmp_path, ours + theirs))["attacks"]
    assert [share(each["common_words_changed"]) for each in attacks.values()] == [(1, 1), (2, 1)]
    assert attacks["hydratext"]["versus_first"] is None
    tests = attacks["pwws"]["versus_first"]
    assert tests["success_rate"] == {"difference": -0.5, "p": 1, "n": 2}
    assert tests["common_modification_rate"]["n"] == 1
    assert tests["modification_rate"] == {"difference": 0.1, "p": 1, "n": 1}


def test_the_order_of_records_changes_nothing(tmp_path):
    chance = random.Random(0)
    records = [
        success(row, chance.randint(1, 3), chance.randint(5, 99), attack=attack, seconds=chance.random())
        for attack in ("pwws", "hydratext")
        for row in range(1, 61)
    ]
    ordered = summarise(write_run(tmp_path, records))
    chance.shuffle(records)
    assert summarise(write_run(tmp_path, records, attacks=["pwws", "hydratext"])) == ordered
    assert list(load_examples(tmp_path)["attack"].unique()) == ["pwws", "hydratext"]


def test_pooled_runs_pair_rows_within_their_own_run(tmp_path):
    runs = [
        write_run(tmp_path / "a", [success(1), failure(1, attack="pwws")]),
        write_run(tmp_path / "b", [failure(1), success(1, attack="pwws")]),
    ]
    pooled = summarise_examples(pd.concat(map(load_examples, runs)), ["hydratext", "pwws"])
    assert pooled["pwws"]["versus_first"]["success_rate"] == {"difference": 0, "p": 1, "n": 1}
    assert pooled["pwws"]["common_words_changed"]["n"] == 0


def test_a_repeated_record_is_refused_rather_than_counted_twice(tmp_path):
    with pytest.raises(SetupError, match="two records of hydratext on row 1"):
        load_examples(write_run(tmp_path, [success(1), success(1)]))


def test_a_smaller_budget_takes_the_best_success_seen_by_then(tmp_path):
    records = [
        success(1, queries=90, progress=[[10, 3], [40, 2], [80, 1]]),
        success(2, queries=90, progress=[[41, 1]]),
        success(3, queries=20),
        failure(4, "unconfirmed", progress=[[5, 1]]),
    ]
    cut = at_budget(load_examples(write_run(tmp_path, records)), 40)
    assert list(cut["status"]) == ["success", "failure", "success", "failure"]
    assert list(cut["modification_rate"].fillna(0)) == [0.2, 0, 0.1, 0]
    assert list(cut["queries"]) == [40, 40, 20, 40]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 100), max_size=6), st.integers(1, 120))
def test_success_at_a_budget_counts_the_flips_found_within_it(tmp_path_factory, found_at, budget):
    records = [success(row, queries=100, progress=[[at, 1]]) for row, at in enumerate(found_at, 1)]
    examples = load_examples(write_run(tmp_path_factory.mktemp("run"), records))
    assert at_budget(examples, budget)["success"].sum() == sum(at <= budget for at in found_at)


def test_reading_a_run_imports_neither_torch_nor_textattack():
    code = (
        "import sys; from textattack_hydra import report;"
        "print(sorted({'torch', 'textattack'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_success_on_a_text_without_words_is_reported(tmp_path):
    assert figures_of(tmp_path, [success(1, words=0)])["modification_rate"]["value"] == 1
