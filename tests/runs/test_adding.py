import json
import pickle
import sys

import pytest
import torch
from textattack.search_methods import BeamSearch

from textattack_hydra import audit, compare
from textattack_hydra.errors import SetupError
from textattack_hydra.runs.scheduling.workers import _RemoteRunner
from textattack_hydra.store.ledger import read_ledger
from textattack_hydra.store.manifest import read_manifest
from toys import TOY_OPTIONS, records_of, toy_scores, write_rows

MINE = """
from textattack.search_methods import BeamSearch
import widths

class Mine(BeamSearch):
    def perform_search(self, start):
        self.beam_width = widths.narrow()
        return super().perform_search(start)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "rows.csv")
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "widths.py").write_text("def narrow(): return 1")

    def run(attacks, out="out", command=compare, model=toy_scores, **options):
        sys.modules.pop("widths", None)  # as in a new process
        return command("rows.csv", model, out, attacks, **TOY_OPTIONS | options)

    return run


def test_an_added_attack_alone_is_run_and_no_list_loses_one(run, tmp_path):
    out = tmp_path / "out"
    run("ls,gade")
    lines, spent = (out / "results.jsonl").read_bytes(), read_ledger(out)["attack"]
    assert list(run("ls,textattack:deepwordbug")["attacks"]) == ["ls", "gade", "textattack:deepwordbug"]
    assert list(run("mine.py:Mine")["attacks"]) == ["ls", "gade", "textattack:deepwordbug", "mine.py:Mine"]
    assert (out / "results.jsonl").read_bytes().startswith(lines)
    added = [record for record in records_of(out) if ":" in record["attack"]]
    assert read_ledger(out)["attack"] == spent + sum(record["queries"] for record in added)

    order = ["mine.py:Mine", "gade", "textattack:deepwordbug", "ls"]
    assert list(run(order)["attacks"]) == list(run("ls")["attacks"]) == order
    run(order, "at once")
    assert records_of(out) == records_of(tmp_path / "at once")
    assert read_manifest(out) == read_manifest(tmp_path / "at once")
    assert all(name in (out / "table.md").read_text() for name in order)


def test_the_errors_of_an_attack_that_is_left_out_stay_and_it_may_be_put_right(run, tmp_path):
    (tmp_path / "widths.py").write_text("def narrow(): return 1 / 0")
    assert run("ls,mine.py:Mine")["attacks"]["mine.py:Mine"]["counts"]["error"] == 5
    assert run("ls")["attacks"]["mine.py:Mine"]["counts"]["error"] == 5
    (tmp_path / "widths.py").write_text("def narrow(): return 1")
    assert run("ls,mine.py:Mine")["attacks"]["mine.py:Mine"]["counts"]["success"] == 4


@pytest.mark.parametrize("file", ["mine.py", "widths.py"])
def test_an_edited_file_does_not_resume_but_may_join_under_another_name(run, tmp_path, file):
    run("mine.py:Mine")
    before = records_of(tmp_path / "out")
    edited = {"mine.py": MINE + "# tuned\n", "widths.py": "def narrow(): return 2"}
    (tmp_path / file).write_text(edited[file])
    with pytest.raises(SetupError, match=r"records of mine\.py:Mine, whose code or settings have changed"):
        run("mine.py:Mine")
    assert records_of(tmp_path / "out") == before
    (tmp_path / "mine.py").write_text(MINE + "Second = Mine\n")
    assert list(run("mine.py:Second")["attacks"]) == ["mine.py:Mine", "mine.py:Second"]


def test_a_changed_object_does_not_resume(run):
    def typed_in(width):
        space = {"__name__": "__main__", "BeamSearch": BeamSearch}
        exec(f"class Typed(BeamSearch):\n def __init__(self): super().__init__({width})", space)
        return space["Typed"]

    run([BeamSearch(1), typed_in(1)])
    run([BeamSearch(1), typed_in(1)])
    for changed in (BeamSearch(2), typed_in(2)):
        with pytest.raises(SetupError, match="have changed"):
            run(changed)


def test_nothing_joins_an_audit_other_settings_or_another_builds_run(run, tmp_path):
    run("ls", "audit", audit)
    for command in (audit, compare):
        with pytest.raises(SetupError, match="--attacks was"):
            run("pwws", "audit", command)
    run("ls")
    with pytest.raises(SetupError, match="--budget was"):
        run("ls,pwws", budget=9)
    manifest = json.loads((path := tmp_path / "out" / "manifest.json").read_text())
    manifest["fingerprints"]["package"] = "other"
    path.write_text(json.dumps(manifest))
    with pytest.raises(SetupError, match="pwws cannot join"):
        run("ls,pwws")
    assert list(run("ls")["attacks"]) == ["ls"]


def test_a_worker_loads_an_attack_from_its_file_and_refuses_another(run, tmp_path, monkeypatch):
    def on_one_worker(settings, plan, prints, jobs, total, ledger):
        sent = pickle.loads(pickle.dumps((settings, plan, prints)))
        records, _ = _RemoteRunner(*sent, torch.get_num_threads()).advance(jobs.take(total))
        (tmp_path / "mine.py").write_text(MINE + "# edited\n")
        refusal, _ = _RemoteRunner(*sent, torch.get_num_threads()).advance([])
        assert "loaded another attack" in str(refusal)
        return records

    monkeypatch.setattr("textattack_hydra.runs.run.run_on_workers", on_one_worker)
    monkeypatch.setattr("textattack_hydra.runs.scheduling.workers.SECONDS_A_CALL", 600)
    run("mine.py:Mine", "here")
    run("mine.py:Mine", workers=2)
    assert records_of(tmp_path / "out") == records_of(tmp_path / "here")
