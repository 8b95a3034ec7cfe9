import re
import time
from pathlib import Path
from unittest import mock

import pytest
import torch
import transformers

from textattack_hydra import harden
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.files.tables import open_table, write_table
from textattack_hydra.victims.local import training
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.load import load_classifier
from toys import ROWS, TOY_OPTIONS, Counting, records_of, toy_labels, toy_scores, write_rows

OPTIONS = TOY_OPTIONS | {"attack": "hydratext", "metrics": (), "share": 1, "schedule": "paper"}
TRAINING = [(f"{start} {word} film", label) for start in ("a", "it is a", "the little")
    for word, label in [("great", "positive"), ("lovely", "positive"), ("flat", "negative")]]  # fmt: skip
HELD_OUT = [("the great film", "positive"), ("the lovely film", "positive"), ("the flat film", "negative")]
TUNING = {"epochs": 20, "learning_rate": 0.003, "train_batch_size": 8}


@pytest.fixture
def files(tmp_path):
    return write_rows(tmp_path / "train.csv", TRAINING), write_rows(tmp_path / "test.csv", HELD_OUT)


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("ending", [".csv", ".tsv.gz", ".jsonl", ".parquet", ".xlsx"])
def test_the_enlarged_file_keeps_format_columns_labels_and_ids(tmp_path, ending):
    header = ["id", "stars", "text", "label"]
    rows = [dict(zip(header, [f"r{n}", "5", *row], strict=True)) for n, row in enumerate(ROWS)]
    write_table(data := tmp_path / f"train{ending}", header, rows)
    summary = harden(data, toy_scores, tmp_path / "out", label_column="label", **OPTIONS)
    enlarged = list(open_table(tmp_path / "out" / f"enlarged{ending}", header))
    assert enlarged[:6] == rows
    assert [row["id"] for row in enlarged[6:]] == ["r0", "r1", "r2", "r3"]
    assert enlarged[8] == rows[2] | {"text": "a good little film"}
    assert (summary["added_rows"], summary["model"]) == (4, None)
    sources = list(open_table(tmp_path / "out" / "sources.csv", ["row"]))
    assert list(sources[2].values())[:5] == ["9", "3", "r2", "1", "fault"]


def test_eight_in_a_hundred_rows_are_attacked_on_the_papers_schedule(tmp_path):
    options = {name: value for name, value in OPTIONS.items() if name != "share"}
    harden(write_rows(tmp_path / "train.csv", ROWS[:5] * 20), toy_scores, tmp_path / "out", **options)
    assert len(records_of(tmp_path / "out" / "round-1")) == 8


def test_a_model_trained_elsewhere_is_judged_later_and_without_the_shared_rows(files, tmp_path):
    def wiser(texts):
        return ["positive" if re.search("great|lovely|grand|big", text) else "negative" for text in texts]

    held_out = write_rows(tmp_path / "test.csv", [("It is a GREAT film.", "positive"), *HELD_OUT])
    options = OPTIONS | {"attack": "hydratext-decision"}
    first = harden(files[0], toy_labels, tmp_path / "out", held_out, **options)
    assert first["changes"]["success_rate"]["after"]["value"] is None
    summary = harden(files[0], toy_labels, tmp_path / "out", held_out, retrained=wiser, **options)
    assert summary["overlap"] == ["1"]
    assert [record["row"] for record in records_of(tmp_path / "out" / "after")] == [2, 3, 4]
    success, clean = summary["changes"]["success_rate"], summary["changes"]["clean_accuracy"]
    assert (success["before"]["value"], success["after"]["value"]) == (2 / 3, 1 / 3)
    assert (clean["after"]["value"], clean["after"]["n"]) == (1, 3)


def test_fine_tuning_makes_a_stronger_copy_and_leaves_the_model_alone(files, tiny_bert, tmp_path):
    original = weights(tiny_bert)
    summary = harden(files[0], tiny_bert, tmp_path / "out", files[1], rounds=3, **OPTIONS | TUNING)
    success = summary["changes"]["success_rate"]
    assert success["after"]["value"] < success["before"]["value"] == 2 / 3
    assert summary["changes"]["clean_accuracy"]["after"]["value"] == 1
    assert weights(tiny_bert) == original
    assert (
        transformers.pipeline("text-classification", summary["model"])("a great film")[0]["label"]
        == "POSITIVE"
    )


def test_an_interrupted_training_resumes_to_the_same_weights(files, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "STEPS_A_CHECKPOINT", 10)
    loss = mock.Mock(side_effect=training._loss)
    monkeypatch.setattr(training, "_loss", loss)
    harden(files[0], tiny_bert, tmp_path / "whole", **OPTIONS | TUNING)
    steps, real = loss.call_count, loss.side_effect

    def interrupted(*arguments, **keywords):
        if loss.call_count == steps + 25:
            raise KeyboardInterrupt
        return real(*arguments, **keywords)

    loss.side_effect = interrupted
    with pytest.raises(KeyboardInterrupt):
        harden(files[0], tiny_bert, tmp_path / "cut", **OPTIONS | TUNING)
    assert not (tmp_path / "cut" / "model").exists()
    harden(files[0], tiny_bert, tmp_path / "cut", **OPTIONS | TUNING)
    assert loss.call_count == 2 * steps + 5
    assert weights(tmp_path / "cut" / "model") == weights(tmp_path / "whole" / "model")


def test_a_single_sigmoid_output_stays_a_classifier(tiny_bert, tmp_path):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            tiny_bert, num_labels=1, problem_type=None, ignore_mismatched_sizes=True
        )
    classifier = TransformerClassifier(model, transformers.AutoTokenizer.from_pretrained(tiny_bert))
    examples = [("a great film", [0.0, 1.0]), ("a flat film", [1.0, 0.0])] * 8
    training.fine_tune(
        classifier, examples, False, tmp_path / "model", True, num_train_epochs=30, learning_rate=0.02
    )
    (great,), (flat,) = load_classifier(tmp_path / "model")(["a great film", "a flat film"])
    assert flat < 0.2 < 0.8 < great


def test_the_users_own_files_are_never_overwritten(files, tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(SetupError, match="model would be overwritten"):
        harden(files[0], toy_scores, tmp_path, **OPTIONS)


def test_a_changed_schedule_is_refused_by_name(files, tmp_path):
    harden(files[0], toy_scores, tmp_path / "out", **OPTIONS)
    with pytest.raises(SetupError, match=r"--share was 1 and is now 0\.5"):
        harden(files[0], toy_scores, tmp_path / "out", **OPTIONS | {"share": 0.5})


def test_the_cap_on_queries_holds_over_all_the_steps(files, tmp_path):
    free, capped = Counting(), Counting()
    harden(files[0], free, tmp_path / "free", files[1], **OPTIONS)
    with pytest.raises(RunHalted, match="--max-queries"):
        harden(files[0], capped, tmp_path / "capped", files[1], max_queries=len(free.seen) - 1, **OPTIONS)
    assert len(capped.seen) < len(free.seen)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"share": 8}, "from 0 to 1"),
        ({"rounds": 2}, "needs a Hugging Face model"),
        ({"label_column": "none"}, "needs gold labels"),
        ({"retrained": toy_scores}, "needs --held-out"),
        ({"held_out": "train.csv"}, "none is held out"),
    ],
)
def test_what_cannot_work_is_refused(files, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match=message):
        harden("train.csv", toy_scores, "out", **OPTIONS | change)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.tsv", 'text\tlabel\n"so" good a film\t1\na "little" film\t0\n'),
        ("train.tsv", 'text\tlabel\na good film\t1\na "little" film\t0\n'),
        ("train.tsv", 'text\tlabel\r\n"a good\tfilm"\t1\r\na film\t0\r\n'),
        ("train.csv", 'text;label\r\na good film, this;1\r\n"a film; so";0\r\n'),
    ],
)
def test_the_enlarged_file_keeps_the_separator_and_the_way_with_quotes(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    summary = harden(tmp_path / name, toy_scores, tmp_path / "out", **OPTIONS)
    assert Path(summary["enlarged"]).read_bytes().decode().startswith(content)
    assert summary["added_rows"] == 1


def test_a_typo_can_be_corrected_and_an_edited_file_is_kept(files, tmp_path):
    with pytest.raises(SetupError, match="no attack"):
        harden(files[0], toy_scores, tmp_path / "out", **OPTIONS | {"attack": "hydratxt"})
    enlarged = Path(harden(files[0], toy_scores, tmp_path / "out", **OPTIONS)["enlarged"])
    weeded = write_rows(enlarged, [*TRAINING, ("a grand film", "positive")]).read_bytes()
    assert harden(files[0], toy_scores, tmp_path / "out", files[1], **OPTIONS)["added_rows"] == 1
    assert enlarged.read_bytes() == weeded


def test_a_slower_models_time_outs_are_no_gain(files, tmp_path):
    def slow(texts):
        time.sleep(0.4 * (len(texts) == 1))
        return toy_scores(texts)

    options = OPTIONS | {"time_limit": 0.3, "in_flight": 1}
    summary = harden(files[0], toy_scores, tmp_path / "out", files[1], retrained=slow, **options)
    after = summary["changes"]["success_rate"]["after"]
    assert (after["value"], after["n"], summary["replayed_faults"]) == (1, 2, 2)
    assert "After: 1 row timed out" in summary["warnings"][0]


def test_training_rows_on_which_the_model_raised_are_tried_again(files, tmp_path):
    def fragile(texts):
        return toy_scores(texts) if not any(text.startswith("the little") for text in texts) else 1 / 0

    first = harden(files[0], Counting(fragile), tmp_path / "out", **OPTIONS)
    assert (first["added_rows"], first["warnings"]) == (4, ["Round 1: 3 training rows got no usable answer."])
    again = harden(files[0], Counting(), tmp_path / "out", **OPTIONS)
    assert (again["added_rows"], again["warnings"]) == (6, [])


def test_both_models_get_the_same_attack_though_only_one_gives_scores(files, tmp_path):
    options = OPTIONS | {"attack": None}
    harden(files[0], toy_scores, tmp_path / "out", files[1], **options)
    harden(files[0], toy_scores, tmp_path / "out", files[1], retrained=toy_labels, **options)
    for run in ("before-hydratext-fast-decision-learn", "after"):
        assert {record["attack"] for record in records_of(tmp_path / "out" / run)} == {
            "hydratext-fast-decision:learn"
        }


def test_an_enlarged_file_that_is_edited_after_training_is_trained_on_again(files, tiny_bert, tmp_path):
    enlarged = harden(files[0], tiny_bert, tmp_path / "out", files[1], **OPTIONS | TUNING)["enlarged"]
    trained = weights(tmp_path / "out" / "model")
    write_rows(Path(enlarged), [*TRAINING, ("a grand film", "positive")])
    assert harden(files[0], tiny_bert, tmp_path / "out", files[1], **OPTIONS | TUNING)["added_rows"] == 1
    assert weights(tmp_path / "out" / "model") != trained
