"""Auditing a model that gives a text any number of labels."""

import json
import math

import numpy as np
import pytest
from servers import serve
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from textattack_hydra import HydraText, audit, compare, transfer
from textattack_hydra.attack.label_sets import SetCriterion
from textattack_hydra.errors import SetupError
from textattack_hydra.store.manifest import read_manifest
from textattack_hydra.store.roster import ROSTER, Roster, read_stored
from textattack_hydra.victims.answers import Answer, read_answers
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.thresholds import LabelThresholds
from toys import TABLE, TOY_OPTIONS, on_edits, records_of, toy_labels, toy_similarity, write_rows

NAMES = ["praise", "size", "date"]  # not in alphabetical order
WORDS = {"praise": {"good": 0.9, "fine": 0.6, "decent": 0.6}, "size": {"little": 0.9}, "date": {"today": 0.9}}
KINDS = [
    ("a good film", ["praise"]),  # holds at 0.5, and breaks at 0.8
    ("a good little film", ["praise", "size"]),  # loses size
    ("a dull film", []),  # gains praise
    ("a film today", ["date"]),  # holds
]
SETS = [(f"{text}, part {n}", labels) for n, (text, labels) in enumerate(KINDS * 4)]
ROWS = [(text, "|".join(labels)) for text, labels in SETS]
FLIPS = [
    ("praise", None),
    ("praise | size", "praise"),
    ("(none)", "praise"),
    ("date", None),
] * 4


def named(texts):
    def score(name, text):
        return max([0.1, *(p for word, p in WORDS[name].items() if word in text)])

    return [{name: score(name, text) for name in NAMES} for text in texts]


def unnamed(texts):
    return np.array([list(scores.values()) for scores in named(texts)])


def sets(texts):
    return [[name for name, score in scores.items() if score >= 0.5] for scores in named(texts)]


def moderation(text, threshold=0.5):
    (scores,) = named([text])
    marks = {name: score >= threshold for name, score in scores.items()} | {"retired": None}
    return {"results": [{"flagged": any(marks.values()), "categories": marks, "category_scores": scores}]}


@pytest.fixture
def run(tmp_path):
    """Audit, and return each row's label and what it turned into."""

    def flips(model=named, rows=ROWS, header=("text", "labels"), out="out", **options):
        data = write_rows(tmp_path / "rows.csv", rows, header)
        audit(
            data, model, tmp_path / out, **{"multi_label": True, "edits": "synonyms"} | TOY_OPTIONS | options
        )
        return [(r["label"], r["adversarial_label"]) for r in records_of(tmp_path / out)]

    return flips


@pytest.mark.parametrize(
    ("model", "attack"),
    [
        (named, "hydratext-fast:learn"),
        (unnamed, "hydratext-fast:learn"),
        (
            lambda texts: [[{"label": n, "score": p} for n, p in row.items()] for row in named(texts)],
            "hydratext-fast:learn",
        ),
        (lambda texts: (unnamed(texts) > 0.5).astype(int), "hydratext-fast-decision:learn"),
        (lambda texts: [set(labels) for labels in sets(texts)], "hydratext-fast-decision:learn"),
        (lambda texts: [", ".join(labels) for labels in sets(texts)], "hydratext-fast-decision:learn"),
    ],
)
def test_a_flip_is_a_change_in_the_set(run, tmp_path, model, attack):
    assert run(model, classes=NAMES) == FLIPS
    assert read_manifest(tmp_path / "out").settings["attacks"] == [attack]
    for record in records_of(tmp_path / "out"):
        if record["edits"]:
            assert " | ".join(sets([record["adversarial"]])[0]) == record["adversarial_label"]


def test_a_model_of_label_sets_needs_no_list_of_classes(run):
    assert run(sets) == FLIPS


@pytest.mark.parametrize(
    "written",
    [
        ", ".join,
        lambda labels: ";".join(reversed(labels)).upper(),
        json.dumps,
        repr,
        lambda labels: str(np.array(labels)),
        lambda labels: ",".join(str(NAMES.index(name)) for name in labels),
        lambda labels: str([int(name in labels) for name in NAMES]),
    ],
)
def test_lists_are_read_as_people_save_them(run, written):
    assert run(rows=[(text, written(labels)) for text, labels in SETS]) == FLIPS


def test_lists_are_refused_for_a_model_of_one_class(run):
    with pytest.raises(SetupError, match="add --multi-label"):
        run(toy_labels, [(text, json.dumps(labels)) for text, labels in SETS], multi_label=False)


def test_json_lines_may_hold_real_lists(tmp_path):
    data = tmp_path / "rows.jsonl"
    data.write_text("".join(json.dumps({"text": text, "labels": labels}) + "\n" for text, labels in SETS))
    audit(data, named, tmp_path / "out", multi_label=True, **TOY_OPTIONS)
    assert [(r["label"], r["adversarial_label"]) for r in records_of(tmp_path / "out")] == FLIPS


MARKED = [(text, *(int(name in labels) for name in NAMES)) for text, labels in SETS]


def test_each_label_may_have_a_column(run):
    unclear = [(*row, n % 2) for n, row in enumerate(MARKED)]
    assert run(rows=unclear, header=("text", *NAMES, "unclear")) == FLIPS
    assert run(unnamed, MARKED, ("text", *NAMES), out="unnamed") == FLIPS
    options = {"label_column": "c,a, b", "label_map": dict(zip("abc", NAMES, strict=True))}
    assert run(rows=unclear, header=("text", *"abc", "label"), out="given", **options) == FLIPS


def test_label_columns_that_cannot_be_used_are_refused(run):
    with pytest.raises(SetupError, match="'mood' does not exist"):
        run(rows=MARKED, header=("text", *NAMES), label_column="praise,mood")
    with pytest.raises(SetupError, match=r"Row 1 .* '0\.4' in the label column 'size'"):
        run(rows=[("a film", 1, 0.4, 0)], header=("text", *NAMES), label_column="praise,size")
    with pytest.raises(SetupError, match="add --multi-label"):
        run(lambda texts: unnamed(texts)[:, 0], MARKED, ("text", *NAMES), multi_label=False)


@pytest.mark.parametrize("threshold", [0.8, {"praise": 0.8}])
def test_labels_are_given_at_their_thresholds(run, threshold):
    assert run(threshold=threshold)[0] == ("praise", "(none)")


def test_the_margins_are_log_odds_to_the_thresholds():
    (answer,) = read_answers([{"a": 0.9, "b": 0.2}], 1, Classes(), multi_label=True)
    answer = LabelThresholds({"a": 0.8, "b": 0.5}).decide(answer)
    margins = SetCriterion("score", answer, "a", None).outcome(answer, 0).margins
    assert margins == pytest.approx((-math.log(9 / 4), -math.log(4)))
    assert SetCriterion("score", answer, "a", None, evade="a").outcome(answer, 0).margins == margins[:1]


def test_a_margin_is_positive_only_for_a_flip_where_the_model_has_its_own_thresholds():
    criterion = SetCriterion("score", Answer("a"), "a", None)
    far, near = (criterion.outcome(Answer("a", {"a": p, "b": 1 - p}), 1) for p in (0.4, 0.3))
    assert all(f < n < 0 for f, n in zip(far.margins, near.margins, strict=True))


def test_evading_counts_only_that_label(run, tmp_path):
    rows = [*ROWS, ("a little film today", "size"), ("a film", "size|date")]
    assert run(rows=rows, evade="SIZE") == [FLIPS[1]] * 4 + [("size", "date"), ("size | date", None)]
    assert records_of(tmp_path / "out")[-1]["stop_reason"] == "misclassified"
    assert run(evade="praise", out="held") == [("praise", None), ("praise | size", None)] * 4


def test_clean_accuracy_beyond_the_sample_counts_empty_sets_and_only_the_evaded_label(run, tmp_path):
    def right(out):
        return [entry.right for entry in read_stored(tmp_path / out / ROSTER, Roster).entries]

    run(out="sets")
    assert right("sets") == [True] * len(ROWS)
    data = write_rows(tmp_path / "more.csv", [*ROWS, *[("a little film today", "size")] * 4])
    audit(data, named, tmp_path / "size", multi_label=True, evade="size", rows=1, **TOY_OPTIONS)
    assert len(right("size")) > 4
    assert all(right("size"))


def test_without_labels_the_models_own_sets_stand(run):
    assert run(label_column="none") == FLIPS


def test_a_moderation_api_is_recognised_and_resumes(run, tmp_path):
    with serve(lambda request: moderation(request.json["text"])) as server:
        assert run(server.url, multi_label=False) == FLIPS
        assert run(server.url, multi_label=False) == FLIPS
    assert read_manifest(tmp_path / "out").settings["multi_label"] is True


def test_a_services_own_decision_counts_unless_a_threshold_is_given(run):
    with serve(lambda request: moderation(request.json["text"], threshold=0.8)) as server:
        assert run(server.url, multi_label=False)[0] == ("praise", "(none)")
        assert run(server.url, threshold=0.5, out="half") == FLIPS


@pytest.mark.parametrize("model", [named, sets])
def test_another_service_needs_the_option(run, model):
    with serve(lambda request: {"labels": model(request.json["texts"])}) as server:
        assert run(server.url, request_batch=8) == FLIPS
        if model is named:
            with pytest.raises(SetupError, match="--multi-label"):
                run(server.url, request_batch=8, multi_label=False, out="unsaid")


def test_scikit_learn_is_recognised_and_its_outputs_are_named(run, tmp_path):
    marks = np.array([[name in labels for name in sorted(NAMES)] for _, labels in SETS], dtype=int)
    model = make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression(alpha=0.01)))
    model.fit([text for text, _ in SETS], marks)
    run(model, multi_label=False)
    assert read_manifest(tmp_path / "out").classes == sorted(NAMES)
    broken = [record for record in records_of(tmp_path / "out") if record["edits"]]
    assert broken
    assert all(np.ptp(model.predict([r["original"], r["adversarial"]]), axis=0).any() for r in broken)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (named, {"multi_label": False}, "with --multi-label"),
        (sets, {"multi_label": False}, "--multi-label"),
        (unnamed, {}, "with --classes"),
        (unnamed, {"classes": ["size", "praise", "date"]}, "'size' goes with the model's 'praise'"),
        (unnamed, {"classes": ["a", "b", "date"]}, "such as praise, size"),
        (named, {"threshold": 0.95}, r"always answers one class, '\(none\)'"),
        (named, {"threshold": {"size": 0.05}, "evade": "size"}, "always answers one class, 'size'"),
        (lambda texts: [[] for _ in texts], {}, "no label to any row"),
        (lambda texts: unnamed(texts) * 4 - 2, {}, "Apply a sigmoid"),
        (lambda texts: unnamed(texts) / unnamed(texts).sum(axis=1)[:, None], {}, "always sum to one"),
        (sets, {"threshold": 0.8}, "needs scores"),
        (named, {"target": "size"}, "--evade"),
        (named, {"evade": "mood"}, "not a class"),
    ],
)
def test_a_mistake_in_the_set_up_is_refused(run, tmp_path, model, options, message):
    with pytest.raises(SetupError, match=message):
        run(model, ROWS * 4, **options)
    assert not (tmp_path / "out" / "results.jsonl").exists()


@pytest.mark.parametrize(
    ("model", "fault"),
    [(named, []), (named, ""), (named, {"praise": 0.1}), (named, dict.fromkeys(NAMES, math.nan))]
    + [(sets, fault) for fault in (None, ["rate limit"], {"error": "busy"})],
)
def test_a_failure_is_neither_a_flip_nor_a_row_that_held(run, tmp_path, model, fault):
    run(on_edits(fault, model, ROWS))
    assert {record["stop_reason"] for record in records_of(tmp_path / "out")} == {"unanswered"}


def test_an_empty_reply_to_a_batch_is_no_empty_set(run, tmp_path):
    run(lambda texts: sets(texts) if set(texts) <= dict(ROWS).keys() else [])
    assert {record["stop_reason"] for record in records_of(tmp_path / "out")} == {"unanswered"}


def test_a_resumed_run_notices_another_model_and_keeps_its_own(run):
    flips = run(evade="size")
    assert run(evade="size") == flips
    run(on_edits(dict.fromkeys(NAMES, 0.9), named, ROWS), evade="size", out="other")
    with pytest.raises(SetupError, match="edited texts differently"):
        run(on_edits(dict.fromkeys(NAMES, 0.1), named, ROWS), evade="size", out="other")


def test_attacks_can_be_compared(tmp_path):
    data = write_rows(tmp_path / "rows.csv", ROWS)
    attacks = ["hydratext", "hydratext-decision", "pwws"]
    compare(data, named, tmp_path / "out", attacks, multi_label=True, **TOY_OPTIONS)
    for attack in attacks:
        records = [record for record in records_of(tmp_path / "out") if record["attack"] == attack]
        assert [(r["label"], r["adversarial_label"]) for r in records] == FLIPS


def test_transfer_judges_the_same_decision(run, tmp_path):
    def steadier(texts):
        """It keeps `size`, and is wrong about `date` throughout."""
        texts = [text.replace("small", "little").replace("tiny", "little") for text in texts]
        return [scores | {"date": 0.9} for scores in named(texts)]

    run(evade="size")
    for model, rate in [(named, 1), (steadier, 0)]:
        (figures,) = transfer(tmp_path / "out", model)["attacks"].values()
        assert figures["transfer_rate"]["value"] == rate


def test_the_recipes_refuse():
    def model(texts):
        return [moderation(text) for text in texts]

    with pytest.raises(SetupError, match=r"multi-label.*recipes"):
        HydraText.build(model, substitutes=TABLE, similarity=toy_similarity).attack("a good film", "praise")
