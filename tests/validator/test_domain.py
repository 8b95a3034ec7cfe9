import math
import pickle

import pytest

from textattack_hydra.validator import domain
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.swaps import Swap

ROWS = [("my payment is pending", "payment"), ("my transfers are pending", "transfer")] * 10


def signals(rows, word, substitute):
    return Domain.of(rows).signals(Swap("my ", word, substitute, " is late", None, "payment", "transfer"))


def test_words_that_carry_a_class_are_told_from_those_that_do_not():
    telling, plain = signals(ROWS, "payment", "transfer"), signals(ROWS, "pending", "outstanding")
    assert telling["word_carries_class"] > 0.5 < telling["substitute_carries_new_class"]
    assert plain["word_carries_class"] == plain["substitute_uses"] == 0


@pytest.mark.parametrize("rows", [[], [(text, None) for text, _ in ROWS], ROWS[::2], [("", "payment")]])
def test_without_two_classes_no_word_carries_one(rows):
    found = signals(rows, "payment", "transfer")
    assert all(map(math.isfinite, found.values()))
    assert found["word_carries_class"] == found["substitute_carries_new_class"] == 0


def test_a_long_sorted_file_is_sampled_evenly_and_repeatably(monkeypatch):
    monkeypatch.setattr(domain, "MOST_ROWS", 100)
    rows = [("text", label) for label in "ab" for _ in range(5000)]
    sampled = Domain.of(iter(rows))
    assert sampled.rows == 100
    assert 30 < sampled.classes["b"] < 70
    assert pickle.loads(pickle.dumps(sampled)) == Domain.of(rows)
