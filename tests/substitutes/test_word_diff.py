import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra.substitutes.word_diff import word_diff
from textattack_hydra.substitutes.words import apply_edits

texts = st.lists(st.sampled_from(["good", "film", "a", " ", " ", ", ", "'", "é", "<br>", "^"])).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts, texts)
def test_the_edits_turn_one_text_into_the_other(before, after):
    edits = word_diff(before, after)
    assert apply_edits(before, edits) == after
    assert all(before[start:end] != new for start, end, new in edits)


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ("good good film", "fine good film", [("good", "fine")]),
        ("a good, long film.", "a god, lnog film.", [("good", "god"), ("long", "lnog")]),
        ("a good film", "a go od film", [("good", "go od")]),
        ("a good film", "a film", [(" good", "")]),
        ("a film", "a good film", [("", " good")]),
    ],
)
def test_each_changed_word_is_one_edit(before, after, changes):
    assert [(before[start:end], new) for start, end, new in word_diff(before, after)] == changes
