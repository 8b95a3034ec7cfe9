"""Learning across rows, against victims whose best edits can be worked out."""

from random import Random

import pytest

from textattack_hydra import audit, compare
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.learning.lessons import Lesson
from textattack_hydra.store import lessons
from textattack_hydra.store.lessons import LESSONS, Entry, Notebook
from toys import TOY_OPTIONS, Counting, WeighedWords, records_of, write_rows

SCORES, LABELS = "hydratext-fast:learn", "hydratext-fast-decision:learn"
VICTIM = WeighedWords()
OPTIONS = TOY_OPTIONS | {"substitutes": VICTIM.table, "classes": VICTIM.classes}
CAP = 3


def run(tmp_path, name, attack, victim=VICTIM, rows=30, **options):
    data = tmp_path / f"{name}.csv"
    if not data.exists():
        write_rows(data, victim.rows(300))
    compare(data, victim, tmp_path / name, attack, rows=rows, **OPTIONS | options)
    return records_of(tmp_path / name)


def queries(records):
    return sum(record["queries"] for record in records)


def missed(records, victim=VICTIM):
    failures = [record for record in records if record["status"] != "success"]
    return sum(victim.can_flip(record["original"], CAP) for record in failures)


@pytest.mark.parametrize(("attack", "share"), [(SCORES, 0.85), (LABELS, 0.65)])
def test_learning_saves_queries_and_loses_no_row(tmp_path, attack, share):
    alone = run(tmp_path, "alone", attack.removesuffix(":learn"), rows=24)
    learnt = run(tmp_path, "learnt", attack, rows=24)
    assert missed(learnt) <= missed(alone)
    assert queries(learnt) < share * queries(alone)
    broken = [record for record in learnt if record["edits"]]
    assert broken
    for record in broken:  # so nothing that a push added is in an answer
        assert VICTIM.margin(record["original"]) * VICTIM.margin(record["adversarial"]) < 0
        assert len(record["adversarial"].split()) == 12


def test_records_depend_on_neither_batches_nor_resuming(tmp_path):
    whole = run(tmp_path, "whole", SCORES)
    assert run(tmp_path, "narrow", SCORES, in_flight=3, batch_size=2) == whole
    for cap in (450, 750):
        with pytest.raises(RunHalted):
            run(tmp_path, "resumed", SCORES, max_queries=cap)
    assert 8 < len(records_of(tmp_path / "resumed")) < 30
    with (tmp_path / "resumed" / LESSONS).open("a") as file:
        file.write('["hydratext-fast:le')
    assert run(tmp_path, "resumed", SCORES) == whole


def test_lessons_help_on_a_like_model_and_hide_nothing_on_another(tmp_path):
    run(tmp_path, "first", SCORES, rows=60)
    given = {"learn_from": tmp_path / "first", "seed": 1, "rows": 16}
    cold = run(tmp_path, "cold", SCORES, seed=1, rows=16)
    assert queries(run(tmp_path, "warm", SCORES, **given)) < queries(cold)
    other = WeighedWords(seed=5)
    assert missed(run(tmp_path, "misled", SCORES, other, **given), other) == 0


def test_a_folder_without_lessons_is_refused(tmp_path):
    with pytest.raises(SetupError, match="not the folder of a run that learnt"):
        run(tmp_path, "run", SCORES, learn_from=tmp_path)
    assert not (tmp_path / "run").exists()


def test_edited_lessons_are_read_whole_or_the_damaged_line_is_named(tmp_path):
    run(tmp_path, "first", SCORES, rows=3)
    file, given = tmp_path / "first" / LESSONS, {"learn_from": tmp_path / "first", "seed": 1, "rows": 3}
    clean, lines = run(tmp_path, "clean", SCORES, **given), file.read_text().splitlines()
    file.write_text("\r\n \n".join(lines) + "\n\n")
    assert run(tmp_path, "spaced", SCORES, **given) == clean
    file.write_text(f'{lines[0]}\n["a", 0, 0, {{"words": [], "classes": {{"yes": NaN}}}}]\n')
    with pytest.raises(SetupError, match=r"Line 2 of .* is damaged"):
        run(tmp_path, "damaged", SCORES, **given)


def test_an_audit_learns_by_default_and_hands_on_to_its_successor(tmp_path):
    data = write_rows(tmp_path / "rows.csv", VICTIM.rows(10))
    assert list(audit(data, VICTIM, tmp_path / "old", **OPTIONS)["attacks"]) == [SCORES]
    given = {name: OPTIONS[name] for name in ("substitutes", "similarity", "quiet")}
    summary = audit(data, VICTIM, tmp_path / "new", baseline=tmp_path / "old", **given)
    assert summary["verdict"]["outcome"] == "passed"
    assert len(Notebook(tmp_path / "new").before(SCORES, 0)) == 10


def test_every_pushed_text_is_counted(tmp_path):
    victim = Counting(VICTIM)
    data = write_rows(tmp_path / "rows.csv", VICTIM.rows(300))
    summary = compare(data, victim, tmp_path / "run", LABELS, rows=8, **OPTIONS)
    assert any(len(text.split()) > 12 for text in victim.seen)
    assert summary["queries_sent"]["attack"] == queries(records_of(tmp_path / "run"))
    assert sum(summary["queries_sent"].values()) == len(victim.seen)


@pytest.mark.parametrize("seed", range(5))
def test_the_notebook_keeps_the_latest_lessons_whatever_their_order(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(lessons, "MOST_LESSONS", 7)
    rng, notebook, written = Random(seed), Notebook(tmp_path), []
    for wave in range(4):
        assert notebook.before("a", wave) == Notebook(tmp_path).before("a", wave) == written[-7:]
        entries = [Entry("a", wave, 10 * wave + n, Lesson([str(n)], {})) for n in range(rng.randint(1, 6))]
        written += entries
        for entry in rng.sample(entries, len(entries)):
            notebook.add(entry)
        assert len((tmp_path / LESSONS).read_text().splitlines()) <= 7 + len(entries)
