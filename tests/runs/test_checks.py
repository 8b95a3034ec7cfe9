import math

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.manifest import read_manifest
from toys import ROWS, praise, toy_labels, toy_scores, write_rows

PAIR = ("premise", "hypothesis", "label")
PAIRS = [("A film", text, label) for label, text in enumerate(["a good film", "good, lovely film", "a film"])]


class Entailment:
    classes = ("contradiction", "entailment", "neutral")

    def __call__(self, pairs):
        return [[-abs(praise(pair) - number) for number in range(3)] for pair in pairs]


def relabelled(negative, positive):
    return [(text, positive if label == "positive" else negative) for text, label in ROWS]


def test_labels_in_another_order_stop_the_run_and_the_mapping_shown_works(attack_rows, tmp_path):
    with pytest.raises(SetupError, match="--label-map 0=entailment,1=neutral,2=contradiction"):
        attack_rows(Entailment(), PAIRS, header=PAIR)
    assert not (tmp_path / "out").exists()
    mapping = {"0": "entailment", "1": "neutral", "2": "contradiction"}
    records = attack_rows(Entailment(), PAIRS, header=PAIR, label_map=mapping)
    assert [record["status"] for record in records] == ["success", "success", "failure"]
    assert records[0]["context"] == "A film"


def test_a_target_is_named_like_a_label(attack_rows):
    rows = [
        ("A film", "good, lovely film that we all saw in town", "NEUTRAL"),
        ("A", "a film", "contradiction"),
    ]
    records = attack_rows(Entailment(), rows, header=PAIR, target="Contradiction")
    assert (records[0]["adversarial_label"], len(records[0]["edits"])) == ("contradiction", 2)
    assert records[1]["stop_reason"] == "already at target"
    partly = attack_rows(Entailment(), rows, header=PAIR, target={"neutral": "entailment"}, out="other")
    assert [record["adversarial_label"] for record in partly] == ["entailment"]


@pytest.mark.parametrize(
    ("model", "rows", "options"),
    [
        (toy_scores, relabelled("0", "1"), {}),
        (toy_scores, relabelled("0.0", "1.0"), {}),
        (toy_scores, relabelled("zzz", "aaa"), {}),
        (toy_scores, relabelled("NEG", "Pos"), {"classes": ["neg", "pos"]}),
        (toy_scores, relabelled("1", "2"), {"label_map": {"1": "0", "2": "1"}}),
        (toy_labels, relabelled("Negative", "POSITIVE"), {}),
        (toy_labels, relabelled("0", "1"), {"label_map": {"0": "negative", "1": "positive"}}),
        (lambda texts: [int(praise(text) > 0) for text in texts], ROWS, {}),
    ],
)
def test_every_way_of_labelling_gives_the_same_outcome(attack_rows, model, rows, options):
    records = attack_rows(model, rows, ["hydratext-decision"], **options)
    assert [record["status"] for record in records] == [*["success"] * 4, "failure", "skipped"]


@pytest.mark.parametrize("label", ["-1", "", "7"])
def test_an_unusable_label_makes_a_bad_row(attack_rows, label):
    *good, bad = attack_rows(rows=[*relabelled("0", "1"), ("a good film", label)])
    assert (bad["status"], bad["stop_reason"], bad["queries"]) == ("error", "bad row", 0)
    assert not any(record["status"] == "error" for record in good)


def test_without_labels_the_models_predictions_are_attacked(attack_rows):
    records = attack_rows(rows=[(text,) for text, _ in ROWS], header=["text"])
    assert [record["label"] for record in records] == ["1", "1", "0", "1", "0", "1"]
    assert records[-1]["status"] == "success"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": lambda texts: [[0.3, 0.7]] * len(texts)}, "always answers one class"),
        ({"model": toy_labels}, "gives no scores.*hydratext-decision"),
        ({"model": lambda texts: 1 / 0}, "answered none.*ZeroDivisionError"),
        ({"model": lambda texts: toy_scores(texts)[1:]}, "Expected 6 answers"),
        ({"model": toy_labels, "rows": relabelled("0", "1")}, "--label-map 0=negative,1=positive"),
        ({"rows": relabelled("1", "0")}, "--label-map 0=1,1=0"),
        ({"rows": relabelled("1", "2")}, "--label-map 1=0,2=1"),
        ({"substitutes": {"sopa": ["crema"]}}, "Few words have substitutes"),
        ({"attacks": ["hydra"]}, "no attack 'hydra'"),
        ({"attacks": ["hydratext-fast:huge"]}, "effort"),
        ({"precision": "half"}, "auto, full or bf16"),
        ({"model": "missing.py:model"}, "does not exist"),
        ({"budget": 0}, "--budget must be at least 1"),
        ({"max_modification_rate": 25}, "share in"),
    ],
)
def test_a_set_up_mistake_stops_the_run_before_it_starts(attack_rows, tmp_path, change, message):
    with pytest.raises(SetupError, match=message):
        attack_rows(**change)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("model", "mode"), [(toy_scores, "score"), (toy_labels, "decision")])
def test_the_mode_follows_the_model_and_is_announced(attack_rows, tmp_path, capsys, model, mode):
    attack_rows(model, attacks=None, quiet=False)
    assert read_manifest(tmp_path / "out").settings["mode"] == mode
    notes = capsys.readouterr().err
    for expected in [
        f"{mode}-based",
        "Clean accuracy: 83%",
        "of the words have substitutes",
        "at most 36,000",
    ]:
        assert expected in notes


def test_the_substitutes_of_long_texts_are_judged_past_their_header(attack_rows, capsys):
    rows = [("From: nobody at all " * 20 + f"{text} " * 40, label) for text, label in ROWS[:3]]
    attack_rows(rows=rows, quiet=False, budget=2, substitutes={"film": ["movie"]})
    assert "22% of the words" in capsys.readouterr().err  # 14% with the headers


@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(), LinearSVC(), FixedThresholdClassifier(LogisticRegression(), threshold=0.4)],
)
def test_a_scikit_learn_success_changes_what_predict_says(attack_rows, estimator):
    texts = [text for text, _ in ROWS] + ["fine film", "decent film", "grand movie", "pretty picture"]
    pipeline = make_pipeline(CountVectorizer(), estimator).fit(texts, toy_labels(texts))
    successes = [record for record in attack_rows(pipeline) if record["status"] == "success"]
    assert successes
    for record in successes:
        assert pipeline.predict([record["adversarial"]])[0] == record["adversarial_label"] != record["label"]


def test_a_file_of_one_label_needs_a_model_that_can_answer_another(attack_rows):
    rows, attacks = [(f"a good film, part {n}", "positive") for n in range(6)], ["hydratext-decision"]
    with pytest.raises(SetupError, match="always answers one class"):
        attack_rows(lambda texts: ["positive"] * len(texts), rows, attacks)
    assert {record["status"] for record in attack_rows(toy_labels, rows, attacks)} == {"success"}


def test_a_model_that_ignores_the_edited_half_of_a_pair_is_refused(attack_rows):
    rows = [(text, "a good film", label) for text, label in ROWS]
    with pytest.raises(SetupError, match="second text"):
        attack_rows(lambda pairs: toy_scores([first for first, _ in pairs]), rows, header=PAIR)


def test_a_class_that_a_model_never_answers_is_not_left_out_of_its_accuracy(attack_rows):
    rows, attacks = [*ROWS[:5], ("so so", "neutral")] * 5, ["hydratext-decision"]
    records = attack_rows(toy_labels, rows, attacks)
    assert records[5]["stop_reason"] == "misclassified"


@pytest.mark.parametrize("names", [(0, 1, 2), ("negative", "positive", "unsure"), ("0", "1", "unsure")])
def test_a_class_first_seen_during_the_attack_is_no_flip(attack_rows, names):
    def model(texts):
        return [names[2 if "tiny" in text else praise(text) > 0] for text in texts]

    rows = relabelled("0", "1") if names[0] == "0" else ROWS
    records = attack_rows(model, rows[:5] * 2, ["hydratext-decision"], in_flight=1)
    assert records[4]["stop_reason"] == "unanswered"
    assert not any("tiny" in (record["adversarial"] or "") for record in records)


def test_a_few_rows_are_checked_in_the_light_of_the_whole_file(tmp_path):
    data = write_rows(tmp_path / "all.csv", ROWS * 5)
    settings = Settings.of(data, None, None, rows=1)
    sample = Sample(open_rows(data), settings)
    assert (len(sample), len(list(sample)), len(sample.probe)) == (1, 1, 30)


def test_a_probability_written_as_an_integer_is_still_a_score(attack_rows):
    records = attack_rows(lambda texts: [min(1, 0.1 + 0.6 * praise(text)) for text in texts])
    assert [record["status"] for record in records] == [*["success"] * 4, "failure", "skipped"]


def test_a_model_file_that_exits_is_a_set_up_mistake(attack_rows, tmp_path):
    (tmp_path / "model.py").write_text("raise SystemExit(0)")
    with pytest.raises(SetupError, match="SystemExit"):
        attack_rows(f"{tmp_path}/model.py:model")


def test_numpy_class_names_and_an_infinite_time_limit_are_taken(attack_rows):
    assert attack_rows(classes=np.array(["negative", "positive"]), time_limit=math.inf) == attack_rows(
        out="b"
    )
