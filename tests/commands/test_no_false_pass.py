"""The gate passes only on what was tested."""

import json
import os

import pytest

from textattack_hydra import audit, report
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.runs import resuming
from textattack_hydra.runs.checks import watch
from textattack_hydra.store.manifest import read_manifest
from toys import (
    TOY_OPTIONS,
    WEAK_ROWS,
    Counting,
    breaking,
    holding,
    on_edits,
    praise,
    records_of,
    toy_labels,
    toy_scores,
    write_rows,
)

CLASSES = {"classes": ["negative", "positive"]}
FRENCH = ["Le menu est excellent et le service rapide", "Une table sale et un menu sans aucun intérêt"]


def test_the_toy_is_weak_and_the_verdict_says_what_was_tested(gate):
    verdict = gate()
    assert (verdict["outcome"], verdict["held"], verdict["rows"]) == ("weak", 5, 20)
    assert "Of 20 rows, under synonyms on up to 25% of the words: 5 held, 15 broke." in verdict["reason"]
    assert gate(fail_under=0.25)["outcome"] == "passed"


@pytest.mark.parametrize("model", [toy_scores, toy_labels])
@pytest.mark.parametrize(
    "fault", [None, {"label": None}, "", "I am sorry, I cannot help", [0.5, 0.5], [0, 0]]
)
def test_a_model_that_gives_edited_texts_no_class_is_not_robust(gate, tmp_path, model, fault):
    verdict = gate(on_edits(fault, model))
    assert (verdict["outcome"], verdict["unsettled"]) == ("broken", 20)
    for record in records_of(tmp_path / "out"):
        assert (record["stop_reason"], record["unanswered"]) == ("unanswered", record["queries"] - 1)


@pytest.mark.parametrize("budget", [1, 2, 3, 5])
def test_a_row_that_the_budget_cuts_off_is_unsettled(gate, budget):
    rows = [(f"a good and lovely little film, part {n} of all", "positive") for n in range(9)] + holding(1)
    verdict = gate(rows=rows, budget=budget, attack="hydratext")
    assert verdict["outcome"] != "passed"
    assert "cut off by the query budget" in verdict["reason"]


def test_an_attackers_budget_settles_rows_and_is_named(gate):
    rows = [(f"a good and lovely little film, part {n} of all", "positive") for n in range(9)] + holding(1)
    verdict = gate(rows=rows, budget=2, attackers_budget=True, attack="hydratext")
    assert verdict["outcome"] == "passed"
    assert "an attacker's budget of 2 queries" in verdict["reason"]
    assert gate(rows=rows, budget=1, attackers_budget=True, out="none")["outcome"] == "broken"


def test_rows_of_the_target_class_do_not_count_and_the_weakest_class_is_named(gate):
    rows = breaking(5) + holding(95)
    aimed = gate(rows=rows, fail_under=0.9, target="negative", out="aimed")
    assert (aimed["outcome"], aimed["rows"], aimed["held"]) == ("weak", 5, 0)
    verdict = gate(rows=rows, fail_under=0.9)
    assert (verdict["outcome"], verdict["weakest_class"]) == ("passed", "positive")
    assert "'positive', where 0 of 5 rows held" in verdict["reason"]


@pytest.mark.parametrize("label", ["junk", ""])
def test_bad_rows_are_unsettled(gate, label):
    rows = holding(12) + breaking(1) + [(text, label) for text, _ in breaking(9)]
    verdict = gate(rows=rows, fail_under=0.9, trust_setup="labels", **CLASSES)
    assert (verdict["outcome"], verdict["unsettled"]) == ("broken", 9)


def test_english_substitutes_leave_another_language_alone(gate, tmp_path):
    def model(texts):
        return [[0.5, 0.1 + ("excellent" in text)] for text in texts]

    rows = list(zip(FRENCH, ["positive", "negative"], strict=True)) * 10
    with pytest.raises(SetupError, match="other than English"):
        gate(model, rows, substitutes="wordnet")
    verdict = gate(model, rows, substitutes="wordnet", trust_setup="substitutes")
    assert (verdict["outcome"], verdict["unsettled"]) == ("broken", 20)
    assert {record["queries"] for record in records_of(tmp_path / "out")} == {1}


def test_a_sample_passes_only_at_the_low_end_of_its_interval(tmp_path):
    data = write_rows(tmp_path / "rows.csv", holding(60) + breaking(1))

    def outcome(rows):
        summary = audit(data, toy_scores, tmp_path / str(rows), fail_under=0.7, rows=rows, **TOY_OPTIONS)
        return summary["verdict"]["outcome"]

    assert [outcome(rows) for rows in (1, 40, 61)] == ["broken", "passed", "passed"]


def test_a_file_that_is_emptied_during_the_run_passes_nothing(gate, tmp_path):
    def emptying(texts):
        if (tmp_path / "out" / "results.jsonl").exists():
            (tmp_path / "rows.csv").write_text("text,label\n")
        return toy_scores(texts)

    with pytest.raises(RunHalted, match="changed during the run"):
        gate(emptying, holding(30) + breaking(1), in_flight=2)


def test_an_unfinished_run_never_passes(gate, tmp_path):
    assert gate(fail_under=0.01, rows=holding(10) + breaking(2))["outcome"] == "passed"
    results = tmp_path / "out" / "results.jsonl"
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
    verdict = report(tmp_path / "out")["verdict"]
    assert (verdict["outcome"], "1 not yet run" in verdict["reason"]) == ("broken", True)


@pytest.mark.parametrize(
    "changed",
    [lambda texts: [[0.5, 0.5]] * len(texts), lambda texts: [row[::-1] for row in toy_scores(texts)]],
)
@pytest.mark.parametrize("looks_every", [30, 10**6])
def test_what_came_after_the_model_changed_does_not_count(gate, tmp_path, monkeypatch, changed, looks_every):
    monkeypatch.setattr(watch, "QUERIES_A_LOOK", looks_every)
    rows, model = holding(10) + breaking(30), Counting()
    model.classify = lambda texts: changed(texts) if len(model.seen) > 320 else toy_scores(texts)
    with pytest.raises(RunHalted, match="not the one that was checked"):
        gate(model, rows, in_flight=2)
    kept = records_of(tmp_path / "out")
    assert bool(kept) == (looks_every == 30)
    assert gate(Counting(), rows) == gate(Counting(), rows, out="whole")
    assert all(record in records_of(tmp_path / "whole") for record in kept)


@pytest.mark.parametrize("attack", ["hydratext-fast:learn", "hydratext-fast-decision:learn", "ls", "gade"])
def test_old_records_do_not_decide_for_a_model_that_differs_only_on_edits(gate, tmp_path, attack):
    def sturdy(texts):
        return toy_scores([text.replace("fine", "good").replace("decent", "good") for text in texts])

    rows = [(f"so good, part {n}", "positive") for n in range(15)] + holding(5)
    assert gate(Counting(sturdy), rows, attack=attack)["outcome"] == "passed"
    with pytest.raises(SetupError, match=r"the model changed.*edited texts"):
        gate(Counting(), rows, attack=attack)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["verdict"]["outcome"] == "broken"
    assert not (tmp_path / "out" / "report.html").exists()
    assert report(tmp_path / "out")["verdict"]["outcome"] == "broken"
    assert gate(Counting(sturdy), rows, attack=attack)["outcome"] == "passed"


def test_a_worker_with_another_model_is_refused(gate, tmp_path):
    pytest.importorskip("ray")
    (tmp_path / "model.py").write_text(
        f"import os\nwords = ['good'] if os.getpid() == {os.getpid()} else ['good', 'little']\n"
        "def model(texts):\n    return [[0.5, 0.1 + any(w in t for w in words)] for t in texts]\n"
    )
    with pytest.raises(SetupError, match="A worker loaded another model"):
        gate(f"{tmp_path}/model.py:model", workers=2, similarity=lambda _, texts: list(map(len, texts)))


def test_a_similarity_that_fails_stops_the_run_before_the_attack(gate, tmp_path):
    with pytest.raises(SetupError, match=r"similarity cannot be measured.*ZeroDivisionError"):
        gate(similarity=lambda original, texts: 1 / 0)
    assert not (tmp_path / "out").exists()


def test_only_the_named_checks_are_overridden_and_the_report_says_which(gate, tmp_path):
    def constant(texts):
        return [[0.1, 0.9]] * len(texts)

    for trusted in (True, ["labels"]):
        with pytest.raises(SetupError, match=r"--trust-setup.*constant"):
            gate(constant, trust_setup=trusted, **CLASSES)
    verdict = gate(constant, trust_setup=["labels", "constant"], **CLASSES)
    assert "checks overridden: constant." in verdict["reason"]
    assert "were overridden: constant" in (tmp_path / "out" / "report.html").read_text()


def test_two_builds_of_the_package_do_not_share_a_run(gate, tmp_path, monkeypatch):
    gate()
    results = tmp_path / "out" / "results.jsonl"
    results.write_text(results.read_text().splitlines(keepends=True)[0])
    monkeypatch.setattr(resuming, "package_fingerprint", lambda: "another")
    with pytest.raises(SetupError, match="the package changed"):
        gate()


def test_the_cap_on_queries_holds_across_resumes_and_the_ledger_has_them_all(gate, tmp_path):
    model = Counting()
    for _ in range(3):
        with pytest.raises(RunHalted, match="--max-queries"):
            gate(model, WEAK_ROWS * 3, max_queries=250)
    assert len(model.seen) <= 250
    gate(model, WEAK_ROWS * 3)
    assert sum(report(tmp_path / "out")["queries_sent"].values()) == len(model.seen)


def test_thousands_of_classes_make_a_small_manifest_and_short_messages(gate, tmp_path, capsys):
    names = [f"class {n}" for n in range(5000)]

    def model(texts):
        return [
            [0.0] * int(t.split()[-1]) + [9.0 * praise(t)] + [0.1] * (4999 - int(t.split()[-1]))
            for t in texts
        ]

    rows = [(f"a good film {n}", names[n]) for n in range(2500)]
    audit(
        write_rows(tmp_path / "many.csv", rows),
        model,
        tmp_path / "out",
        rows=2,
        classes=names,
        **TOY_OPTIONS | {"quiet": False},
    )
    assert (tmp_path / "out" / "manifest.json").stat().st_size < 300_000
    assert read_manifest(tmp_path / "out").classes == names
    assert len(capsys.readouterr().err) < 1000
    with pytest.raises(SetupError, match="do not fit") as refusal:
        gate(model, [(text, f"it's {name}") for text, name in rows[:77]], classes=names, out="other")
    assert len(str(refusal.value)) < 600
    assert """--label-map 'it'"'"'s class 0=class 0,""" in str(refusal.value)


def test_a_flip_that_the_budget_left_unconfirmed_is_not_a_row_that_held(gate):
    assert gate(budget=10, rechecks=5, attackers_budget=True)["outcome"] != "passed"


def test_a_finished_gate_attacks_the_held_rows_of_an_opaque_model_again(gate):
    def knowing(*words):
        return Counting(
            lambda texts: [[0.5, 0.1 + ("so" in t and not any(w in t for w in words))] for t in texts]
        )

    rows = [(f"so good a little film, part {n}", "positive") for n in range(15)] + holding(5)
    assert gate(knowing(), rows, attack="ls")["outcome"] == "passed"
    assert gate(knowing("picture"), rows, attack="ls")["outcome"] == "weak"
