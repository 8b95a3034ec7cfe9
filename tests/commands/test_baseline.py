"""An audit against an earlier one."""

import json
import shutil
from dataclasses import fields
from random import Random

import pytest

from textattack_hydra import audit, report
from textattack_hydra.cli.main import main
from textattack_hydra.errors import SetupError
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.manifest import read_manifest
from toys import (
    TABLE,
    TOY_OPTIONS,
    Counting,
    breaking,
    holding,
    on_edits,
    records_of,
    toy_labels,
    toy_scores,
    toy_similarity,
)

ROWS = breaking(20) + holding(20)
CLASSES = ["negative", "positive"]
OBJECTS = {"substitutes": TABLE, "similarity": toy_similarity, "quiet": True}


def sturdy(texts):
    return toy_scores([text.replace("fine", "good").replace("decent", "good") for text in texts])


@pytest.fixture
def first(tmp_path):
    def run(model=sturdy, rows=ROWS, **options):
        return audit(rows, model, tmp_path / "old", **TOY_OPTIONS | {"classes": CLASSES} | options)

    return run


@pytest.fixture
def then(tmp_path):
    def verdict(model=sturdy, rows=ROWS, out="new", **options):
        return audit(rows, model, tmp_path / out, baseline=tmp_path / "old", **OBJECTS | options)["verdict"]

    return verdict


def test_the_same_model_passes_with_every_recorded_option_carried_over(first, then, tmp_path):
    first(seed=3, budget=50, protect=["part"], label_map={"pos": "positive"}, per_class=15)
    assert then()["outcome"] == "passed"
    old, new = (read_manifest(tmp_path / name).settings for name in ("old", "new"))
    assert old == new
    assert {entry.name for entry in fields(Settings) if entry.metadata.get("recorded")} <= new.keys()
    old, new = (
        [(r["status"], len(r["edits"])) for r in records_of(tmp_path / run)] for run in ("old", "new")
    )
    assert old == new


def test_a_weaker_model_fails_by_class_and_row_and_a_report_keeps_that(first, then, tmp_path):
    first()
    verdict = then(toy_scores)
    assert verdict["outcome"] == "weak"
    assert "in the class 'positive' fell from 20 to 0 of 20 rows (lost: 1, 2," in verdict["reason"]
    written = (tmp_path / "new/summary.md").read_text()
    shutil.rmtree(tmp_path / "old")
    assert report(tmp_path / "new")["verdict"] == verdict
    assert (tmp_path / "new/summary.md").read_text() == written


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"budget": 7}, "--budget was 6000 and is now 7"),
        ({"attack": "pwws"}, "--attack was"),
        ({"substitutes": TABLE | {"good": ["nice"]}}, "--substitutes has changed"),
        ({"out": "old"}, "another folder"),
        ({"rows": ROWS[1:]}, "lacks 1 row of the baseline.*: 1"),
    ],
)
def test_what_differs_is_refused_by_name(first, then, option, message):
    first()
    with pytest.raises(SetupError, match=message):
        then(**option)


def test_an_object_must_be_given_again_and_a_baseline_must_be_whole(first, then, tmp_path):
    first()
    with pytest.raises(SetupError, match="could not record --substitutes, --similarity"):
        audit(ROWS, sturdy, tmp_path / "new", baseline=tmp_path / "old")
    then()
    with pytest.raises(SetupError, match="the baseline changed"):
        audit(ROWS, sturdy, tmp_path / "new", classes=CLASSES, **TOY_OPTIONS)
    assert not (tmp_path / "new/summary.md").exists()
    (tmp_path / "old/results.jsonl").write_text("")
    with pytest.raises(SetupError, match="not a finished audit"):
        then()


def test_rows_are_found_in_a_file_that_was_shuffled_and_has_grown(first, then, tmp_path):
    first(per_class=8)
    grown = ROWS + [(f"a great film, take {n}", "positive") for n in range(30)]
    Random(0).shuffle(grown)
    assert then(rows=grown)["outcome"] == "passed"
    old, new = (sorted(record["original"] for record in records_of(tmp_path / run)) for run in ("old", "new"))
    assert old == new


def test_a_lost_class_fails_on_rows_that_were_not_attacked(first, then, tmp_path):
    def router(names):
        return lambda texts: [text.split()[1] if text.split()[1] in names else "k0" for text in texts]

    names = [f"k{n}" for n in range(40)]
    rows = [(f"a {name} film, part {n}", name) for name in names for n in range(8)]
    audit(rows, router(names), tmp_path / "old", classes=names, rows=10, clean_rows=999, **TOY_OPTIONS)
    verdict = then(router(names[:-1]), rows, classes=names[:-1])
    assert verdict["outcome"] == "weak"
    assert "Clean accuracy in the class 'k39' fell from 8 to 0" in verdict["reason"]


def test_a_fault_that_the_search_misses_is_replayed_counted_and_confirmed(first, then, tmp_path):
    first(toy_scores)
    model = Counting()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("textattack_hydra.attack.slot_search._open_slots", lambda referee, kind: [])
        verdict = then(model)
    assert verdict["baseline"]["faults"] == {"replayed": 20, "fixed": 0, "before": 20}
    old, new = ([record["adversarial"] for record in records_of(tmp_path / run)] for run in ("old", "new"))
    assert old == new
    ledger = json.loads((tmp_path / "new/ledger.json").read_text())
    assert (ledger["replay"], sum(ledger.values())) == (60, len(model.seen))


def test_a_fixed_fault_holds(first, then):
    first(toy_scores)
    verdict = then(sturdy)
    assert (verdict["outcome"], verdict["baseline"]["faults"]["fixed"]) == ("passed", 20)


def test_the_baselines_decisions_are_honoured(first, then, tmp_path):
    swaps = [{"start": 2, "end": 6, "original": "good", "substitute": word} for word in TABLE["good"]]
    rejected = [{"original": ROWS[0][0], "edits": [swap], "real": False} for swap in swaps]
    (tmp_path / "mine.json").write_text(json.dumps({"decisions": rejected}))
    first(decisions=str(tmp_path / "mine.json"))
    assert then(toy_scores)["outcome"] == "passed"


def test_unsettled_rows_earn_no_pass(first, then):
    first()
    assert then(on_edits(None, sturdy, ROWS))["outcome"] == "broken"


def test_two_runs_that_settled_nothing_do_not_pass(first, then):
    first(budget=2)
    assert then()["outcome"] == "broken"


def test_the_command_needs_no_setting_again_and_exits_with_1(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.json").write_text(json.dumps(ROWS))
    (tmp_path / "words.json").write_text(json.dumps(TABLE))
    (tmp_path / "models.py").write_text(
        "from toys import toy_labels as new\n"
        "old = lambda texts: new([t.replace('fine', 'good').replace('decent', 'good') for t in texts])\n"
    )
    audit("rows.json", "models.py:old", "old", substitutes="words.json", validator="off")
    assert main(["audit", "rows.json", "--model", "models.py:new", "--out", "new", "--baseline", "old"]) == 1
    assert "Weak: Worse than the baseline." in capsys.readouterr().out


def test_further_rows_are_asked_about_once(tmp_path):
    model = Counting(toy_labels)
    for _ in range(2):
        summary = audit(ROWS, model, tmp_path, rows=5, clean_rows=30, **TOY_OPTIONS)
        assert summary["queries_sent"]["accuracy"] == 30
