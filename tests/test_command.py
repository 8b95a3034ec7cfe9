"""The README's command, as a user types it, against a real model."""

import subprocess
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from transformers import pipeline

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEWS = Path(__file__).parents[1] / "examples" / "reviews.py"
BUDGET = 60


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    options = f"""--recipe hydratext --model-from-huggingface {MODEL} --num-examples 3
        --query-budget {BUDGET} --model-batch-size 4 --random-seed 1
        --log-to-csv log.csv --csv-coloring-style plain"""
    textattack = Path(sysconfig.get_path("scripts")) / "textattack"
    command = [textattack, "attack", *options.split(), "--dataset-from-file", REVIEWS]
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout, pd.read_csv(folder / "log.csv")


def test_every_row_is_attacked_within_the_budget(run):
    _, log = run
    assert len(log) == 3
    assert log["num_queries"].between(2, BUDGET).all()


def test_the_summary_counts_the_logged_queries(run):
    printed, log = run
    line = next(line for line in printed.splitlines() if "Avg num queries" in line)
    assert float(line.split("|")[2]) == pytest.approx(log["num_queries"].mean(), abs=0.01)


def test_successes_flip_the_model_when_asked_afresh(run):
    _, log = run
    successes = log[log["result_type"] == "Successful"]
    assert len(successes) > 0
    classify = pipeline("text-classification", MODEL)
    for row in successes.itertuples():
        before, after = classify([row.original_text, row.perturbed_text])
        assert before["label"] != after["label"]
