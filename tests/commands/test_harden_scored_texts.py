"""Excerpts of long variants, and sets of labels."""

from pathlib import Path
from random import Random
from unittest import mock

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from textattack_hydra import harden
from textattack_hydra.commands.hardening import rounds
from textattack_hydra.commands.hardening.scored_texts import EXCERPT_WORDS, excerpts, from_excerpts
from textattack_hydra.victims.local import training
from textattack_hydra.victims.local.load import load_classifier
from toys import TOY_OPTIONS, write_rows

OPTIONS = TOY_OPTIONS | {"metrics": (), "share": 1, "variants": 4}
NAMES = ["praise", "size"]
MARKS = {"great": [1, 0], "flat": [0, 0], "great little": [1, 1], "flat little": [0, 1], "slow": [0, 0]}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("textattack_hydra.commands.report.write_plots", lambda *_: None)


@pytest.mark.parametrize("seed", range(20))
def test_excerpts_lose_no_word_and_cover_the_same_stretch_of_both_texts(seed):
    rng = Random(seed)
    words = [f"w{number}" for number in range(rng.randrange(60, 200))]
    edited = [rng.choice([word, word, word, f"{word}x", f"{word}x {word}y"]) for word in words]
    pairs = list(excerpts(" ".join(words), " ".join(edited)))
    assert " ".join(after for _, after in pairs) == " ".join(edited)
    assert " ".join(before for before, _ in pairs) == " ".join(words)
    assert len(pairs) >= len(words) // EXCERPT_WORDS
    for before, after in pairs:
        assert set(before.split()) == {word.rstrip("xy") for word in after.split()}


def test_long_variants_teach_the_first_models_scores_even_in_a_weeded_file(tiny_bert, monkeypatch):
    filler, tuned = " ".join(["it is the film"] * 10), mock.Mock()
    monkeypatch.setattr(rounds, "fine_tune", tuned)
    rows = [(f"a great film {filler}", "positive"), ("a great film", "positive"), ("a flat film", "negative")]
    options = OPTIONS | {"trust_setup": ["labels", "constant", "random"]}
    harden(write_rows(Path("train.csv"), rows), tiny_bert, "out", no_training=True, **options)
    enlarged = pd.read_csv("out/enlarged.csv")
    enlarged.drop(index=2)[::-1].to_csv("out/enlarged.csv", index=False)
    harden("train.csv", tiny_bert, "out", **options)
    scored = dict(tuned.call_args.args[1])
    start = rows[0][0].split()[:EXCERPT_WORDS]
    edited = [
        text
        for text in scored
        if len(text.split()) == EXCERPT_WORDS and text.startswith(("a grand", "a big"))
    ]
    [expected] = load_classifier(tiny_bert)([" ".join(start)])
    assert edited
    assert all(scored[text] == pytest.approx(expected, abs=1e-5) for text in edited)
    assert scored[rows[0][0]] == scored["a great film"] == [0, 1]


def test_a_model_that_was_left_in_training_mode_scores_excerpts_without_dropout(tiny_bert):
    teacher = load_classifier(tiny_bert)
    [expected] = teacher(["a great film"])
    source, variant = (mock.Mock(texts=[text]) for text in ("a great film", "a grand film"))
    teacher.model.train()
    assert from_excerpts({variant: source}, teacher) == [("a grand film", list(expected))]


@pytest.mark.parametrize("evade", [None, "praise"])
@pytest.mark.parametrize("in_columns", [False, True])
def test_a_multi_label_estimator_is_refitted(in_columns, evade):
    def file(name, starts):
        rows = [(f"{start} {words} film", marks) for start in starts for words, marks in MARKS.items()]
        if in_columns:
            return write_rows(Path(name), [(text, *marks) for text, marks in rows], ("text", *NAMES)), rows
        lists = [
            (text, "|".join(n for n, on in zip(NAMES, marks, strict=True) if on)) for text, marks in rows
        ]
        return write_rows(Path(name), lists), rows

    (data, rows), (held_out, _) = (
        file("train.csv", ["a", "it is a", "the", "that"]),
        file("test.csv", ["one"]),
    )
    model = make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression(alpha=0.01)))
    model.fit(*map(list, zip(*rows, strict=True)))
    options = OPTIONS | {"substitutes": {"great": ["grand"]}, "classes": NAMES, "evade": evade}
    summary = harden(data, model, "out", held_out, **options)
    for faults in (summary["changes"], summary["classes"]["praise"]):
        assert faults["success_rate"]["before"]["value"] > faults["success_rate"]["after"]["value"] == 0
    assert summary["classes"]["praise"]["success_rate"]["before"]["n"] == (2 if evade else 1)
    assert summary["changes"]["clean_accuracy"]["after"]["value"] == 1


def test_a_transformer_learns_each_label_apart_and_is_saved_as_multi_label(tiny_bert):
    examples = [("a great film", [1.0, 1.0]), ("a flat film", [0.0, 0.0])] * 8
    arguments = {"num_train_epochs": 60, "learning_rate": 0.01}
    training.fine_tune(load_classifier(tiny_bert), examples, True, Path("model"), True, **arguments)
    both, neither = load_classifier(Path("model"))(["a great film", "a flat film"])
    assert neither.max() < 0.2 < 0.8 < both.min()
