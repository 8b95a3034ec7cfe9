"""Refitting, variants, decisions, filters and the page."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline

from textattack_hydra import audit, harden, report
from textattack_hydra.attack.reader import Validation
from textattack_hydra.commands.hardening import variants
from textattack_hydra.commands.options import HardeningOptions
from textattack_hydra.errors import SetupError
from textattack_hydra.runs.scheduling import runner
from textattack_hydra.store.lessons import INHERITED, LESSONS, Entry
from textattack_hydra.store.records import read_lines
from textattack_hydra.store.run import read_run
from textattack_hydra.validator.cases import Rating
from toys import TOY_OPTIONS, toy_labels, toy_scores, toy_similarity, write_rows

OPTIONS = TOY_OPTIONS | {"metrics": (), "share": 1}
TRAINING = [(f"{start} {word} film", label) for start in ("a", "it is a", "the", "that")
    for word, label in [("great", "positive"), ("lovely", "positive"), ("flat", "negative"),
                        ("slow", "negative"), ("long", "negative")]]  # fmt: skip
HELD_OUT = [("one great film", "positive"), ("one lovely film", "positive"), ("one flat film", "negative")]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("textattack_hydra.commands.report.write_plots", lambda *_: None)  # most of the time
    write_rows(Path("train.csv"), TRAINING)
    write_rows(Path("test.csv"), HELD_OUT)


def fitted(rows=TRAINING, last_step=None):
    model = make_pipeline(CountVectorizer(), last_step or LogisticRegression(alpha=0.1))
    return model.fit(*zip(*rows, strict=True))


def added(folder="out"):
    sources, rows = pd.read_csv(f"{folder}/sources.csv"), pd.read_csv(f"{folder}/enlarged.csv")
    return sources.assign(**{name: rows[name][sources["row"] - 1].to_numpy() for name in rows})


def words_added(folder="out"):
    return {word for text in added(folder)["text"] for word in text.split()}


def rates(change):
    return change["before"]["value"], change["after"]["value"]


def rejecting(*substitutes):
    edits = [{"start": 2, "end": 7, "original": "great", "substitute": new} for new in substitutes]
    decisions = [{"original": "a great film", "edits": [edit], "real": False} for edit in edits]
    Path("decisions.json").write_text(json.dumps({"decisions": decisions}))
    return "decisions.json"


def test_a_copy_of_an_estimator_is_refitted_and_can_be_audited():
    untouched = pickle.dumps(model := fitted())
    summary = harden("train.csv", model, "out", "test.csv", rounds=2, **OPTIONS)
    assert rates(summary["changes"]["success_rate"]) == (2 / 3, 0)
    assert rates(summary["changes"]["clean_accuracy"]) == (1, 1)
    assert rates(summary["classes"]["positive"]["success_rate"]) == (1, 0)
    assert pickle.loads(untouched)[0].vocabulary_ == model[0].vocabulary_
    [figures] = audit("test.csv", summary["model"], "audit", **TOY_OPTIONS)["attacks"].values()
    assert figures["accuracy_under_attack"]["value"] == 1


def test_each_round_starts_from_the_last_ones_lessons_and_no_held_out_run_from_any():
    def words_learnt(folder, inherited):
        entries = read_lines(Path(folder, LESSONS), Entry)
        return sorted(each.lesson.words for each in entries if (each.wave == INHERITED) == inherited)

    audit("test.csv", model := fitted(), "audit", **TOY_OPTIONS)
    harden("train.csv", model, "out", "test.csv", rounds=2, learn_from="audit", **OPTIONS | {"share": 0.4})
    assert words_learnt("out/round-1", True) == words_learnt("audit", False) != []
    handed_on = words_learnt("out/round-1", True) + words_learnt("out/round-1", False)
    assert words_learnt("out/round-2", True) == sorted(handed_on)
    for side in ("out/before", "out/after"):
        assert words_learnt(side, False)
        assert not words_learnt(side, True)


def test_the_saved_estimator_loads_without_the_users_file():
    Path("own.py").write_text(
        "import pandas as pd\n"
        "from sklearn.feature_extraction.text import CountVectorizer\n"
        "from sklearn.naive_bayes import MultinomialNB\n"
        "from sklearn.pipeline import make_pipeline\n"
        "def split(text): return text.split()\n"
        "rows = pd.read_csv('train.csv')\n"
        "model = make_pipeline(CountVectorizer(analyzer=split), MultinomialNB()).fit(rows.text, rows.label)\n"
    )
    harden("train.csv", "own.py:model", "out", **OPTIONS)
    Path("own.py").unlink()
    script = "from hardened import model; print(*model.predict(['a great film']))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd="out/model").split() == [b"positive"]


def test_resuming_loads_no_pickle_and_keeps_an_unseeded_estimators_run():
    model = fitted(last_step=SGDClassifier())
    first = harden("train.csv", model, "out", "test.csv", **OPTIONS)
    Path("out/model/model.pickle").write_text("not a pickle")
    again = harden("train.csv", model, "out", "test.csv", **OPTIONS)
    assert again["queries_sent"]["attack"] == first["queries_sent"]["attack"]


def test_a_file_that_lacks_a_class_is_refused():
    model = fitted([*TRAINING, ("so so", "mixed")])
    with pytest.raises(SetupError, match="no row of mixed"):
        harden("train.csv", model, "out", **OPTIONS)


def test_neither_a_doubtful_flip_nor_a_variant_that_the_validator_refuses_is_trained_on(monkeypatch):
    def rate(cases):
        """Refuses "grand" anywhere."""
        chances = [[float(new != "grand") for *_, new in case.edits] for case in cases]
        return [Rating(min(each), tuple(each)) for each in chances]

    def screen(text, context, label, edits):
        return [not text.startswith("that")] * len(edits)

    for module in (runner, variants):
        monkeypatch.setattr(module, "open_validation", lambda *_: Validation(rate, screen))
    harden(
        "train.csv", fitted(), "out", **OPTIONS | {"substitutes": {"great": ["grand"], "lovely": ["sweet"]}}
    )
    assert any(record.doubtful for record in read_run("out/round-1").records)
    assert "sweet" in words_added()
    assert not words_added() & {"grand", "that"}


def test_a_fault_is_carried_to_rows_that_were_not_attacked():
    harden("train.csv", fitted(), "out", **OPTIONS | {"share": 0.5})
    attacked = {record.row for record in read_run("out/round-1").records}
    assert set(added().query("origin == 'variant'")["source_row"]) - attacked


def test_variants_have_synonyms_that_no_fault_used():
    table = {"great": ["grand"], "film": ["movie"]}
    harden("train.csv", fitted(), "out", **OPTIONS | {"substitutes": table})
    assert not any("movie" in text for text in added().query("origin == 'fault'")["text"])
    assert "movie" in words_added()


@pytest.mark.parametrize(
    ("given", "rows", "words", "expected"),
    [
        ({}, 10, 100, (10, 20)),
        ({}, 10_000, 500_000, (50, 4)),
        ({}, 10**6, 10**8, (50, 1)),
        ({"share": 0.1, "variants": 30}, 10_000, 500_000, (1000, 30)),
    ],
)
def test_only_the_default_schedule_is_bounded(given, rows, words, expected):
    schedule = HardeningOptions.of(**given)
    assert (schedule.rows_to_attack(rows), schedule.copies(words)) == expected


@pytest.mark.parametrize("rounds", [1, 2])
def test_new_decisions_change_the_file_and_the_model(rounds):
    model, options = fitted(), OPTIONS | {"rounds": rounds}
    harden("train.csv", model, "out", "test.csv", **options)
    assert words_added() & {"grand", "big"}
    summary = harden("train.csv", model, "out", "test.csv", decisions=rejecting("grand", "big"), **options)
    learnt = pickle.loads(Path("out/model/model.pickle").read_bytes())[0].vocabulary_
    assert not (words_added() | set(learnt)) & {"grand", "big"}
    assert words_added() & {"pretty", "sweet"}
    assert summary["changes"]["success_rate"]["before"]["value"] == 1 / 3
    assert harden("train.csv", model, "out", "test.csv", **options)["changes"] == summary["changes"]


def test_decisions_that_were_given_to_a_runs_report_count_too():
    harden("train.csv", model := fitted(), "out", "test.csv", **OPTIONS)
    report("out/before", decisions=rejecting("grand", "big"))
    harden("train.csv", model, "out", "test.csv", **OPTIONS)
    assert not words_added() & {"grand", "big"}


def test_variants_have_more_typos_than_an_attack_tries_and_spare_protected_words():
    options = {"edits": "typos", "validator": "off", "similarity": toy_similarity, "metrics": ()}
    harden("train.csv", fitted(), "out", share=1, variants=40, protect=["film"], quiet=True, **options)
    assert len({word for word in words_added() if word.startswith("l") and len(word) > 5}) > 1 + 8
    assert added()["text"].str.endswith(" film").all()


def test_a_filter_is_attacked_on_its_class_and_judged_on_all_rows_at_its_threshold():
    def eager(texts):
        return [
            [0.6, 0.4] if "flat" in text else [0.1, 0.9] if "great" in text else [0.8, 0.2] for text in texts
        ]

    eager.classes = ["negative", "positive"]
    options = OPTIONS | {"evade": "positive", "threshold": 0.3}
    summary = harden("train.csv", fitted(), "out", "test.csv", retrained=eager, **options)
    for run in ("round-1", "before", "after"):
        assert {record.label for record in read_run(f"out/{run}").records} == {"positive"}
    assert summary["training_rows"] == len(TRAINING)
    assert rates(summary["changes"]["false_positives"]) == (0, 1)
    assert rates(summary["changes"]["clean_accuracy"]) == (1, 1 / 3)
    assert "False positives" in Path(summary["page"]).read_text()


def test_harmless_rows_pad_the_flagged_class_and_less_often_their_own():
    def diluted(texts):
        return [
            label if len(text.split()) < 6 else "negative"
            for text, label in zip(texts, toy_labels(texts), strict=True)
        ]

    options = {"edits": "padding", "validator": "off", "similarity": toy_similarity, "metrics": ()}
    harden("train.csv", diluted, "out", share=1, evade="positive", quiet=True, **options)
    texts = added().query("origin == 'variant'").groupby("label")["text"]
    assert set(texts.get_group("positive").str.count("great|lovely")) == {1}
    assert not texts.get_group("negative").str.contains("great|lovely").any()
    padded_twice = texts.agg(lambda each: (each.str.count("film") == 3).mean())
    assert padded_twice["negative"] < 0.5 < padded_twice["positive"]


def test_the_page_shows_a_class_as_text_and_no_false_positives_without_a_filter():
    name = "<img src=x>"
    training, held_out = ([(text, name if label == "positive" else label) for text, label in rows]
        for rows in (TRAINING, HELD_OUT))  # fmt: skip
    files = write_rows(Path("train.csv"), training), write_rows(Path("test.csv"), held_out)
    page = Path(harden(files[0], fitted(training), "out", files[1], **OPTIONS)["page"]).read_text()
    assert "&lt;img src=x&gt;" in page
    assert name not in page
    assert "False positives" not in page
    assert "<h1>No clear change" in page  # three rows show nothing


def test_a_folder_keeps_the_schedule_that_it_was_begun_with():
    harden("train.csv", toy_scores, "out", schedule="paper", **OPTIONS)
    assert harden("train.csv", toy_scores, "out", **OPTIONS)["settings"]["variants"] == 0


@pytest.mark.parametrize(("scale", "blinds"), [(30, True), (1000, False)], ids=["sharp", "only 0 and 1"])
def test_rescaled_logits_gain_nothing(scale, blinds):
    """Raina et al. (2024): an overconfident model blinds a search that follows its scores."""
    rng = np.random.default_rng(0)
    words = [f"w{first}{second}" for first in "abcde" for second in "abcdef"]
    table = {word: [word + ending for ending in "pqrstuvx"] for word in words}
    weights = dict.fromkeys(words, 1.0)
    weights |= {
        new: -5.5 if rng.random() < 0.02 else rng.uniform(1, 3) for new in np.ravel([*table.values()])
    }

    def model(scale):
        def classify(texts):
            logits = np.array([sum(weights.get(word, 0) for word in text.split()) - 2 for text in texts])
            return softmax(np.outer(logits, [0, scale]), axis=1)

        return classify

    rows = [(" ".join(rng.choice(words, 12, replace=False)), 1) for _ in range(6)]
    rows += [("none", 0), (f"{words[0]} none none", 0), (" ".join(words[:3]), 1)]
    files = (
        write_rows(Path("train.csv"), [("nothing", 0), (" ".join(words), 1)]),
        write_rows(Path("test.csv"), rows),
    )
    options = OPTIONS | {"share": 0, "substitutes": table, "budget": 120}
    summary = harden(files[0], model(1), "out", files[1], retrained=model(scale), **options)
    changes = summary["changes"]
    assert summary["replayed_faults"] or not blinds  # the fresh search alone would have shown a gain
    assert changes["clean_accuracy"]["change"]["value"] == 0
    assert changes["success_rate"]["before"]["value"] > 0
    assert changes["success_rate"]["change"]["value"] >= 0
    assert changes["accuracy_under_attack"]["change"]["value"] <= 0
