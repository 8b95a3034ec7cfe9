import json
import re

import pytest

from textattack_hydra import compare, transfer
from textattack_hydra.errors import SetupError
from toys import ROWS, TOY_OPTIONS, toy_labels, toy_scores, write_rows


@pytest.fixture
def run(tmp_path):
    compare(write_rows(tmp_path / "rows.csv"), toy_scores, tmp_path / "run", "hydratext,ls", **TOY_OPTIONS)
    return tmp_path / "run"


def wiser(texts):
    """Knows that grand and big are praise too, and has its classes in the other order."""
    return [[0.9, 0.1] if re.search("good|great|lovely|grand|big", text) else [0.1, 0.9] for text in texts]


def test_the_attacked_model_itself_loses_every_example(run):
    figures = transfer(run, toy_labels)["attacks"]["ls"]
    assert [figures["accuracy"][side]["value"] for side in ("before", "after", "change")] == [1, 0, -1]
    assert (figures["transfer_rate"]["value"], figures["transfer_rate"]["n"]) == (1, 4)


def test_classes_are_matched_by_name_and_the_result_is_saved(run, tmp_path):
    summary = transfer(run, wiser, tmp_path / "moved", classes=["POSITIVE", "NEGATIVE"])
    assert summary["attacks"]["hydratext"]["accuracy"]["after"]["value"] == 1 / 4
    assert json.loads((tmp_path / "moved" / "transfer.json").read_text()) == summary
    with pytest.raises(SetupError, match="holds another transfer"):
        transfer(run, toy_labels, tmp_path / "moved")


def test_classes_that_are_named_the_wrong_way_round_show_in_the_accuracy_before(run):
    figures = transfer(run, wiser, classes=["negative", "positive"])["attacks"]["ls"]
    assert (figures["accuracy"]["before"]["value"], figures["transfer_rate"]["value"]) == (0, None)


def test_a_refusal_is_left_out_and_is_no_flip(run):
    def refusing(texts):
        return [None if text == "a good little film" else toy_labels([text])[0] for text in texts]

    figures = transfer(run, refusing)["attacks"]["hydratext"]
    assert (figures["left_out"], figures["accuracy"]["before"]["n"]) == (1, 3)


def test_pairs_keep_their_first_text(tmp_path):
    data = write_rows(
        tmp_path / "pairs.csv", [("so", *row) for row in ROWS], ["premise", "hypothesis", "label"]
    )
    compare(data, toy_scores, tmp_path / "run", "ls", **TOY_OPTIONS)
    seen = []
    transfer(tmp_path / "run", lambda texts: seen.extend(texts) or toy_labels(texts))
    assert {first for first, _ in seen} == {"so"}
    assert ("so", "a good little film") in seen


def test_a_run_without_successes_says_so(tmp_path):
    compare(write_rows(tmp_path / "rows.csv"), toy_scores, tmp_path / "run", "ls", budget=1, **TOY_OPTIONS)
    with pytest.raises(SetupError, match="no adversarial example"):
        transfer(tmp_path / "run", toy_labels)
