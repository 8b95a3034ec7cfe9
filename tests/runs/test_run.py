import os
import time
from functools import partial
from random import Random

import pytest
from filelock import FileLock

from textattack_hydra import HydraText
from textattack_hydra.catalogue import runnable
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.scheduling.pool import Pool
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.manifest import read_manifest
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.victim import Victim
from toys import ROWS, TABLE, Counting, praise, toy_labels, toy_scores, toy_similarity, write_rows

EVERY_ATTACK = runnable("score", "decision")


def test_records_say_what_happened_to_each_row(attack_rows):
    records = attack_rows()
    assert [record["status"] for record in records] == [*["success"] * 4, "failure", "skipped"]
    assert records[2]["adversarial"] == "a good little film"
    assert records[2]["edits"] == [
        {"start": 2, "end": 6, "original": "dull", "substitute": "good", "kind": "synonyms"}
    ]
    assert (records[2]["label"], records[2]["adversarial_label"]) == ("negative", "positive")


def test_pooling_changes_no_record_and_fills_batches(attack_rows):
    calls = {1: [], 64: []}

    def noting(width):
        return lambda texts: calls[width].append(len(texts)) or toy_scores(texts)

    alone, pooled = (attack_rows(noting(n), attacks=EVERY_ATTACK, out=str(n), in_flight=n) for n in calls)
    assert alone == pooled
    assert {record["status"] for record in pooled} == {"success", "failure", "skipped"}
    assert len(calls[64]) < len(calls[1]) / 3


def test_a_row_alone_gets_the_result_that_it_gets_in_a_full_run(attack_rows):
    (alone,) = attack_rows(rows=ROWS[:1], out="alone", classes=["negative", "positive"])
    assert alone == attack_rows()[0]


def test_every_attack_keeps_the_budget_and_a_smaller_one_gives_a_prefix(attack_rows):
    full = attack_rows(attacks=EVERY_ATTACK)
    for record, cut in zip(full, attack_rows(attacks=EVERY_ATTACK, out="cut", budget=6), strict=True):
        assert cut["queries"] == min(6, record["queries"])
        assert cut["progress"] == [step for step in record["progress"] if step[0] <= 6]


def test_a_stopped_run_resumes_to_the_same_records(attack_rows, tmp_path):
    whole = attack_rows()
    results = tmp_path / "out" / "results.jsonl"
    lines = results.read_bytes().splitlines(keepends=True)
    results.write_bytes(b"".join(lines[:3]) + lines[3][:40])
    assert attack_rows() == whole
    assert results.read_bytes().startswith(b"".join(lines[:3]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 50}, "--budget was 6000 and is now 50"),
        ({"attacks": ["ls"]}, "--attacks was"),
        ({"rows": ROWS[:5]}, "the data changed"),
        ({"model": Counting(lambda texts: [[0.9, praise(t) + 0.1] for t in texts])}, "the model changed"),
    ],
)
def test_a_changed_run_is_refused_by_name_and_left_alone(attack_rows, change, message):
    before = attack_rows(Counting())
    with pytest.raises(SetupError, match=message):
        attack_rows(**{"model": Counting()} | change)
    assert attack_rows(Counting(), in_flight=2) == before


def test_two_runs_cannot_write_one_folder(attack_rows, tmp_path):
    with FileLock(tmp_path / "out" / ".lock"), pytest.raises(SetupError, match="Another run"):
        attack_rows()


def test_a_row_that_breaks_the_model_is_an_error_and_is_tried_again_later(attack_rows):
    def fragile(texts):
        if any(text.startswith("a great") for text in texts):
            raise KeyError("great")
        return toy_scores(texts)

    records = attack_rows(Counting(fragile))
    assert [record["row"] for record in records if record["status"] == "error"] == [2]
    assert "KeyError" in records[1]["error"]
    assert attack_rows(Counting()) == attack_rows(out="unbroken")


def test_a_slow_row_times_out_and_the_next_one_runs(attack_rows):
    def slow(texts):
        time.sleep(sum(map(len, texts)) / 2e6)
        return toy_scores(texts)

    rows = [("good little film " * 1000, "positive"), *ROWS[1:3]]
    records = attack_rows(slow, rows, time_limit=0.3)
    assert [record["status"] for record in records] == ["failure", "success", "success"]
    assert records[0]["stop_reason"] == "timed out"


def test_flips_that_do_not_repeat_are_not_successes(attack_rows, tmp_path):
    rng = Random(0)

    def unsteady(texts):
        return [rng.choice(["positive", "negative"]) if rng.random() < 0.1 else a for a in toy_labels(texts)]

    robust = [(f"it is a little film, a little film {n}", "negative") for n in range(12)]
    records = attack_rows(unsteady, ROWS[:4] + robust, ["hydratext-decision"])
    assert read_manifest(tmp_path / "out").rechecks > 0
    assert [record["status"] for record in records[:4]] == ["success"] * 4
    assert not any(record["status"] == "success" for record in records[4:])
    assert "unconfirmed" in {record["stop_reason"] for record in records}


def test_the_cap_on_a_runs_queries_holds_and_finished_rows_are_kept(attack_rows, tmp_path):
    victim = Counting()
    with pytest.raises(RunHalted, match="--max-queries"):
        attack_rows(victim, ROWS * 5, max_queries=250)
    assert len(victim.seen) <= 250
    assert 0 < len(list(read_records(tmp_path / "out"))) < 30
    assert attack_rows(victim, ROWS * 5) == attack_rows(victim, ROWS * 5, out="uncapped")


def test_a_smaller_sample_is_part_of_a_larger_one_and_keeps_the_length_range(tmp_path):
    data = write_rows(tmp_path / "rows.csv", ROWS * 100)
    settings = [Settings.of(data, None, None, rows=n, min_words=4, max_words=6) for n in (10, 50)]
    few, more = (set(Sample(open_rows(data), each)) for each in settings)
    assert (len(few), len(more)) == (10, 50)
    assert few < more
    assert {row.texts[0] for row in more} == {text for text, _ in ROWS[2:]}
    assert max(row.number for row in few) > 100


def test_protected_words_and_patterns_never_change(attack_rows):
    victim = Counting()
    attack_rows(victim, ROWS[:3], protect=["LOVELY little", "/gr\\w+t/"])
    assert not any(word in " ".join(victim.seen) for word in ["grand", "big", "pretty", "sweet"])
    assert any("fine" in text for text in victim.seen)


def test_a_low_precision_flip_must_hold_in_full_precision():
    def rough(texts):  # wrongly flips on any text with "movie"
        return [[9.0, 0.0] if "movie" in t else row for t, row in zip(texts, toy_scores(texts), strict=True)]

    attack = HydraText.build(
        Victim(toy_scores, rough=rough, rechecks=1),
        substitutes=TABLE,
        similarity=toy_similarity,
        max_modification_rate=1,
    )
    result = attack.attack("a good and lovely film", 1)
    assert [edit["original"] for edit in result.edits] == ["good", "lovely"]


def test_workers_give_the_same_records_through_a_raising_row_and_a_killed_worker(attack_rows, tmp_path):
    pytest.importorskip("ray")
    (tmp_path / "model.py").write_text(
        f"""
import os, pathlib, re
def model(texts):
    if any(text.startswith("a great") for text in texts):
        raise KeyError("great")
    fuse = pathlib.Path({str(tmp_path / "fuse")!r})
    if os.getpid() != {os.getpid()} and "the film is lovely" in texts and fuse.exists():
        fuse.unlink()
        os.kill(os.getpid(), 9)
    return [[0.5, len(re.findall("good|great|lovely", text)) + 0.1] for text in texts]
"""
    )
    (tmp_path / "fuse").touch()
    options = {"model": f"{tmp_path}/model.py:model", "similarity": lambda _, texts: list(map(len, texts))}
    spread = attack_rows(workers=2, **options)
    assert not (tmp_path / "fuse").exists()
    assert spread == attack_rows(out="here", **options)
    assert [record["row"] for record in spread if record["status"] == "error"] == [2]


def test_a_changed_model_is_noticed_although_its_flips_are_rechecked(attack_rows):
    attack_rows(Counting(), rechecks=2)
    with pytest.raises(SetupError, match="the model changed"):
        attack_rows(Counting(lambda texts: [[0.9, praise(t) + 0.1] for t in texts]), rechecks=2)


def test_an_unsteady_answer_about_the_original_makes_no_success(attack_rows):
    rng = Random(0)
    rows = [(f"{'yes' if n % 2 else 'nay'} film {n}",) for n in range(300)]
    records = attack_rows(
        lambda texts: [int(("yes" in text) != (rng.random() < 0.08)) for text in texts],
        rows,
        ["hydratext-decision"],
        header=["text"],
    )
    assert {record["status"] for record in records} == {"failure"}


def test_a_pooled_service_that_raises_reaches_those_who_asked_it():
    pool = Pool()
    invert = pool.share(lambda texts: [1 / len(text) for text in texts])

    def work(text):
        try:
            return invert([text])[0]
        except ZeroDivisionError:
            return None

    for text in ("a", "", "ab"):
        pool.start(partial(work, text))
    pool.step()
    assert pool.finished == [None] * 3


def test_the_decision_based_search_as_printed_has_a_name_of_its_own(attack_rows):
    def needs_twenty_edits(texts):
        return [int(text.count("good") > 20) for text in texts]

    rows = [("good " * 40, "1"), ("a dull film", "0")]
    flip, printed = (
        attack_rows(needs_twenty_edits, rows, [name], name[-1], budget=30, max_modification_rate=1)[0]
        for name in ("hydratext-decision", "hydratext-decision:original")
    )
    assert (flip["status"], printed["status"]) == ("success", "failure")
