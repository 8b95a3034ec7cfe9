"""Folders of format version 1, as textattack-hydra 0.1.0 wrote them, open whole in every later release.

Never write `version_1/` again: it stands for the folders that users already have. Its figures are in each
folder's summary.json and in `figures/`. The review's sheets were filled in by a rule, not by people.
"""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from textattack_hydra import read_review, report, transfer
from textattack_hydra.cli.main import main
from textattack_hydra.evaluation.metrics import at_budget, load_examples, summarise_examples
from textattack_hydra.evaluation.plots import plot_words_by_queries

RELEASED = Path(__file__).with_name("version_1")
# The commands that wrote the folders, with the changelog's upgrade steps.
MODEL = "--model models.py:model --substitutes words.json --validator off"
AUDIT = f"audit reviews.csv {MODEL} --fail-under 0.05"
COMPARE = f"compare reviews.csv {MODEL} --attacks hydratext,pwws,hydratext-fast-decision --metrics grammar"
HARDEN = f"harden train.csv {MODEL} --held-out held_out.csv --share 0.75 --retrained models.py:retrained"
SHEETS = ["review/first.csv", "review/second.csv"]
# Its interval is now Newcombe's.
CHANGE_OF_A_SHARE = re.compile(r"(accuracy\w*|success_rate)/change$")


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))


def read_json(path):
    return json.loads(Path(path).read_bytes())


def finished_records(folder):
    *lines, _unfinished = Path(folder, "results.jsonl").read_bytes().split(b"\n")
    return {f"{record['attack']}, row {record['row']}": record for record in map(json.loads, lines)}


def differences(released, now, path=""):
    """Where `now` departs from `released`. A later release may add keys, at any depth."""
    if isinstance(released, dict) and isinstance(now, dict):
        kept = released.keys() - ({"low", "high"} if CHANGE_OF_A_SHARE.search(path) else set())
        pairs = {key: (released[key], now.get(key, "<missing>")) for key in kept}
    elif isinstance(released, list) and isinstance(now, list | tuple) and len(released) == len(now):
        pairs = dict(enumerate(zip(released, now, strict=True)))
    elif now == (pytest.approx(released) if isinstance(released, float) else released):
        return []
    else:
        return [f"{path} was {released!r} and is {now!r}"]
    return [found for key, pair in pairs.items() for found in differences(*pair, f"{path}/{key}")]


def test_only_added_keys_go_unnoticed():
    released = {"rate": {"value": 0.5, "low": None}, "edits": [{"start": 1}]}
    assert differences(released, {"rate": {"value": 0.5, "low": None, "n": 2}, "edits": [{"start": 1}]}) == []
    assert len(differences(released, {"rate": {"value": 0.51}, "edits": []})) == 3


@pytest.mark.parametrize("run", ["audit", "compare", "harden/before", "harden/after"])
def test_a_report_gives_the_same_figures(run):
    released = read_json(RELEASED / run / "summary.json")
    assert differences(released, report(run)) == []
    assert differences(released, read_json(f"{run}/summary.json")) == []


@pytest.mark.parametrize("run", ["audit", "compare"])
def test_the_report_command_writes_the_tables_and_plots_again(run):
    tables = ["table.csv", "examples.csv"]
    for name in tables:
        Path(run, name).unlink()
    assert main(["report", run]) == 0
    for name in tables:
        released, now = pd.read_csv(RELEASED / run / name), pd.read_csv(Path(run, name))
        pd.testing.assert_frame_equal(now[released.columns], released)
    assert Path(run, "success_by_queries.png").exists()
    assert Path(run, "report.html").exists() == (run == "audit")


def test_an_interrupted_audit_reports_on_its_finished_rows():
    assert differences(read_json("figures/report_interrupted.json"), report("interrupted")) == []


@pytest.mark.parametrize("run", ["audit", "compare"])
def test_a_transfer_gives_the_same_figures(run):
    assert differences(read_json(f"figures/transfer_{run}.json"), transfer(run, "models.py:other")) == []


def test_a_review_gives_the_same_figures():
    released, review = read_json("figures/review.json"), read_review("review", SHEETS)
    assert list(review.groups) == list(released["groups"])
    groups = {
        name: {figure: getattr(review.groups[name], figure) for figure in figures}
        for name, figures in released["groups"].items()
    }
    assert differences(released, {"raters": review.raters, "groups": groups}) == []


def test_the_review_command_reads_the_sheets(capsys):
    assert main(["review", "read", "review", *SHEETS]) == 0
    assert str(read_review("review", SHEETS)) in capsys.readouterr().out


def test_pooling_gives_the_same_figures():
    examples = pd.concat(load_examples(folder) for folder in ["audit", "compare", "harden/before"])
    figures = summarise_examples(at_budget(examples, 6), ["hydratext-fast", "hydratext", "pwws"])
    assert differences(read_json("figures/pooled.json"), figures) == []
    plot_words_by_queries(examples, "pooled.png")
    assert Path("pooled.png").exists()


def test_an_interrupted_audit_says_why_it_cannot_resume_and_is_left_whole(capsys):
    assert main([*AUDIT.split(), "--out", "interrupted"]) == 2
    assert "begun by another build of textattack-hydra (0.1.0)" in capsys.readouterr().err
    assert (
        Path("interrupted/results.jsonl").read_bytes()
        == (RELEASED / "interrupted/results.jsonl").read_bytes()
    )


@pytest.mark.parametrize(
    ("command", "run"), [(AUDIT, "audit"), (COMPARE, "compare")], ids=["audit", "compare"]
)
def test_a_finished_run_has_nothing_left_to_do(command, run):
    Path(run, "summary.json").unlink()
    # Its records do not show that every query was answered, so they pass no gate of today's.
    assert main([*command.split(), "--out", run]) == (3 if run == "audit" else 0)
    assert differences(finished_records(RELEASED / run), finished_records(run)) == []
    released = read_json(RELEASED / run / "summary.json")
    released.pop("verdict", None)
    assert differences(released, read_json(f"{run}/summary.json")) == []


def test_hardening_again_gives_the_same_figures():
    Path("harden/summary.json").unlink()
    assert main([*HARDEN.split(), "--out", "harden"]) == 0

    released, now = read_json(RELEASED / "harden/summary.json"), read_json("harden/summary.json")
    # The release wrote this path in full, and the stored one is cut to fit any machine.
    assert Path(now["enlarged"]).samefile(released.pop("enlarged"))
    assert differences(released, now) == []
    for name in ("harden/enlarged.csv", "harden/sources.csv"):
        assert Path(name).read_bytes() == (RELEASED / name).read_bytes()
    for run in ("harden/round-1", "harden/before", "harden/after"):
        assert differences(finished_records(RELEASED / run), finished_records(run)) == []
