import math

import pandas as pd
import pytest
from fake_runs import failure, success, write_run

from textattack_hydra.evaluation.metrics import load_examples
from textattack_hydra.evaluation.plots import broken_by, plot_words_by_queries, write_plots


def test_a_staircase_counts_the_successes_within_each_limit():
    limits, broken = broken_by(pd.Series([7, math.nan, 3, 7]), 1, 10)
    assert (list(limits), list(broken)) == ([1, 3, 7, 10], [0, 1, 3, 3])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("records", [[], [failure(1)], [success(1), failure(1, attack="pwws")]])
def test_three_pictures_are_written_however_little_succeeded(tmp_path, records):
    write_plots(tmp_path, load_examples(write_run(tmp_path, records)))
    assert [path.read_bytes()[:4] for path in tmp_path.glob("*.png")] == [b"\x89PNG"] * 3


def test_pooled_runs_give_each_attack_a_point_under_its_exact_name(tmp_path):
    name = r"_my $\attack$"
    runs = [
        write_run(tmp_path / "a", [success(1), success(1, attack=name)]),
        write_run(tmp_path / "b", [success(1), failure(1, attack=name)]),
    ]
    plot_words_by_queries(pd.concat(map(load_examples, runs)), tmp_path / "pooled.svg")
    drawing = (tmp_path / "pooled.svg").read_text("utf-8")
    assert ">hydratext: 100% success<" in drawing
    assert f">{name}: 50% success<" in drawing
