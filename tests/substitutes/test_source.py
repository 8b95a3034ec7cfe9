from collections import OrderedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textattack.shared import AttackedText

from textattack_hydra.substitutes.attacked_texts import word_indices
from textattack_hydra.substitutes.synonyms.table import WordSwapTable
from textattack_hydra.substitutes.words import apply_edits


def offered(table, text):
    return [slot.substitutes for slot in WordSwapTable(table).slots(text)]


def test_a_substitute_is_one_new_word_and_no_negation():
    table = {"good": ["top notch", "o.k.", "goin'", "", "Good", "not", "fine", "FINE", "first-rate"]}
    assert offered(table, "good film") == [("fine", "first-rate")]


@pytest.mark.parametrize(("text", "expected"), [("good", "fine"), ("Good", "Fine"), ("GOOD", "FINE")])
def test_case_is_carried_over(text, expected):
    assert offered({"good": ["Fine"]}, text) == [(expected,)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a cheap ticket", ("low",)),
        ('A "<b>cheap</b>" ticket', ("low",)),
        ("an affordable ticket", ("inexpensive",)),
        ("extra cheap", ("inexpensive", "low")),
    ],
)
def test_the_article_stays_right(text, expected):
    assert offered({"cheap": ["inexpensive", "low"], "affordable": ["inexpensive", "low"]}, text) == [
        expected
    ]


def test_a_table_works_in_another_language_however_accents_are_encoded():
    table = {"sopa": ["crema"], "buena": ["rica"], "café": ["bar"]}
    assert offered(table, "la sopa del cafe\u0301 estaba muy buena") == [("crema",), ("bar",), ("rica",)]


def test_one_word_can_be_asked_about_by_its_offset():
    source = WordSwapTable({"good": ["fine"], "film": ["movie"]})
    assert [source.substitutes_at("a good film", offset) for offset in (0, 2, 9)] == [
        (),
        ("fine",),
        ("movie",),
    ]


def test_textattack_gets_one_text_for_each_substitute_at_the_allowed_indices():
    pair = AttackedText(OrderedDict(premise="The big dog barked", hypothesis="A big dog made noise"))
    changed = WordSwapTable({"big": ["large", "huge"], "dog": ["hound"]})(pair, indices_to_modify=[5])
    assert [text.tokenizer_input for text in changed] == [
        ("The big dog barked", "A large dog made noise"),
        ("The big dog barked", "A huge dog made noise"),
    ]


def test_a_span_that_textattack_splits_differently_has_no_index():
    text = "good--bad but good"
    slots = WordSwapTable({"good": ["fine"]}).slots(text)
    assert word_indices(AttackedText(text), 0, slots) == [None, 2]


FIELDS = st.lists(st.sampled_from(["good", "goodness", "<br>", " ", " ", "’", "'", "-", ".", "\n"])).map(
    "".join
)


@settings(derandomize=True, deadline=None)
@given(FIELDS, FIELDS)
def test_editing_by_index_and_by_offset_agree(first, second):
    pair = AttackedText(OrderedDict(first=first, second=second))
    slots = WordSwapTable({"good": ["fine"]}).slots(second)
    for slot, index in zip(slots, word_indices(pair, 1, slots), strict=True):
        if index is not None:
            expected = (first, apply_edits(second, [(slot.start, slot.end, "fine")]))
            assert pair.replace_word_at_index(index, "fine").tokenizer_input == expected
