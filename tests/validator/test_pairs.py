import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra.errors import SetupError
from textattack_hydra.validator.cases import PASS_MARK
from textattack_hydra.validator.pairs import validity

PIECES = [
    "good",
    "film",
    "movie",
    "not",
    "PIN",
    "<mask>",
    "[MASK]",
    "é",
    "好",
    "🙂",
    "\u200b",
    "1",
    ".",
    " ",
    "\n",
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join)


def test_texts_and_pairs():
    premise = "A woman is at the station."
    same, synonym, opposite, pair, premise_changed = validity(
        ["A fine film."] * 3 + [(premise, "She bought a ticket.")] * 2,
        [
            *("A fine film.", "A fine movie.", "A poor film."),
            (premise, "She purchased a ticket."),
            ("A woman is not at the station.", "She bought a ticket."),
        ],
    )
    assert same == 1
    assert min(synonym, pair) >= PASS_MARK > max(opposite, premise_changed)


def test_empty_texts():
    assert validity([], []) == []
    both, emptied, filled = validity(["", "A fine film.", ""], ["", "", "A fine film."])
    assert both == 1
    assert max(emptied, filled) < PASS_MARK


@pytest.mark.parametrize(
    ("originals", "edited"),
    [(["a"], []), ("text", "test"), (["a"], [("a", "b")]), ([None], ["a"]), ([("a",) * 3], [("a",) * 3])],
)
def test_lists_that_do_not_match_are_refused(originals, edited):
    with pytest.raises(SetupError):
        validity(originals, edited)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(texts, texts)
def test_any_two_texts_get_a_chance(original, edited):
    same, changed = validity([original, original], [original, edited])
    assert 0 <= changed <= same == 1
