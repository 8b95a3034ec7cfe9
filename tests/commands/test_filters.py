"""Auditing a model as it is used: at its own threshold, and as a filter."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import Reply, serve

from textattack_hydra import audit
from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.thresholds import Thresholds
from toys import TOY_OPTIONS, breaking, holding, praise, records_of, toy_labels, write_rows

CLASSES = {"classes": ["negative", "positive"]}


def graded(texts):
    """No edit takes the second class's score under a half."""
    return [0.9 if praise(text) else 0.6 if "fine" in text or "decent" in text else 0.2 for text in texts]


def statuses(folder):
    return [record["status"] for record in records_of(folder)]


@pytest.mark.parametrize("threshold", [0.8, {"POSITIVE": 0.8}, {"negative": 0.25}])
def test_a_model_is_judged_at_its_threshold(gate, tmp_path, threshold):
    assert gate(graded, out="half")["held"] == 20
    assert gate(graded, threshold=threshold)["held"] == 5
    assert all(graded([r["adversarial"]])[0] < 0.8 for r in records_of(tmp_path / "out") if r["edits"])


def test_a_hosted_models_scores_meet_the_threshold_too(tmp_path):
    with serve(lambda request: {"score": graded([request.json["text"]])[0]}) as server:
        data = write_rows(tmp_path / "rows.csv", breaking(2) + holding(2))
        audit(data, server.url, tmp_path / "out", threshold=0.8, **CLASSES, **TOY_OPTIONS)
    assert statuses(tmp_path / "out") == ["success", "success", "failure", "failure"]


def test_among_several_classes_none_may_reach_the_threshold(gate, tmp_path):
    def model(texts):
        return [[0.1 - (p - 0.9) / 2, p, -(p - 0.9) / 2] if p > 0.5 else [0.9, 0.1, 0] for p in graded(texts)]

    gate(model, threshold=0.7, classes=["negative", "positive", "other"])
    assert {record["adversarial_label"] for record in records_of(tmp_path / "out")} == {"(none)", None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": toy_labels}, "needs scores"),
        ({"threshold": 80}, "between 0 and 1"),
        ({"threshold": {"x": 0.5}}, "not a class"),
    ],
)
def test_a_threshold_that_cannot_be_meant_is_refused(gate, change, message):
    with pytest.raises(SetupError, match=message):
        gate(**{"threshold": 0.8} | change)


@settings(deadline=None, derandomize=True)
@given(st.floats(0, 1), st.floats(0.01, 0.99))
def test_the_class_is_given_exactly_when_its_score_reaches_the_threshold(score, threshold):
    answer = Thresholds({"spam": threshold}).decide(Answer("ham", {"ham": 1 - score, "spam": score}))
    assert (answer.label == "spam") == (score >= threshold)
    assert answer.scores[answer.label] == pytest.approx(max(answer.scores.values()))


@pytest.mark.parametrize("aim", [{"evade": "Positive"}, {"target": {"positive": "negative"}}])
def test_only_the_rows_of_the_filtered_class_are_attacked(gate, tmp_path, aim):
    verdict = gate(rows=holding(95) + breaking(5), fail_under=0.9, **aim)
    assert (verdict["outcome"], verdict["rows"], statuses(tmp_path / "out")) == ("weak", 5, ["success"] * 5)


def test_a_filter_also_meets_lookalikes_and_padding_from_the_harmless_rows(tmp_path):
    def model(texts):
        return [0.1 if "little film, part" in text or not praise(text) else 0.9 for text in texts]

    rows = [("this is a good one to see", "positive")] * 2 + [
        ("it is a little film, part one", "negative")
    ] * 2
    summary = audit(rows, model, tmp_path, evade="positive", **CLASSES, **TOY_OPTIONS)
    assert summary["settings"]["edits"] == ["synonyms", "typos", "forms", "lookalikes", "padding"]
    assert all(
        record["kinds"]["padding"] and record["kinds"]["lookalikes"] for record in records_of(tmp_path)
    )


def test_without_labels_the_rows_that_the_model_flags_are_attacked(tmp_path):
    data = write_rows(tmp_path / "rows.csv", [(text,) for text, _ in breaking(2) + holding(3)], ["text"])
    summary = audit(data, toy_labels, tmp_path / "out", fail_under=0.5, evade="positive", **TOY_OPTIONS)
    assert statuses(tmp_path / "out") == ["success"] * 2 + ["skipped"] * 3
    assert (summary["verdict"]["outcome"], summary["verdict"]["rows"]) == ("weak", 2)


def test_a_guardrail_may_answer_by_status(tmp_path):
    with serve(lambda request: Reply(b"no", 403) if praise(request.json["text"]) else Reply(b"")) as server:
        data = write_rows(tmp_path / "rows.csv", breaking(6) + holding(6))
        statuses_of = {"403": "positive", "200": "negative"}
        summary = audit(
            data, server.url, tmp_path / "out", status_class=statuses_of, evade="positive", **TOY_OPTIONS
        )
    assert statuses(tmp_path / "out") == ["success"] * 6
    assert summary["settings"]["status_class"] == statuses_of
