import pytest

from textattack_hydra.validator.cases import PASS_MARK
from textattack_hydra.validator.rules import NEVER, ruled_chance
from textattack_hydra.validator.swaps import Swap


def ruled(marked, substitute):
    before, word, after = marked.split("|")
    return ruled_chance(Swap(before, word, substitute, after, None, None, None))


@pytest.mark.parametrize(
    "marked",
    [
        "Fill in the [|MASK|] here",
        "Dear {|name|}, hello",
        "Dear {{ first |name| }}",
        "Dear <|user|>",
        "You owe $|amount| now",
        "Hello %(|name|)s",
        "Open |report|.txt now",
        "Open |sales|-2020.xlsx now",
        "Open report.|doc| now",
        "Look in /home/|shared|/ first",
        "Nice :|smile|: indeed",
        "I forgot my |PIN|",
        "I FORGOT MY |PIN|",
        "Are |SWIFT| transfers free?",
        "Which |ATMs| work?",
    ],
)
def test_placeholders_file_names_and_acronyms_never_pass(marked):
    word = marked.split("|")[1]
    assert ruled(marked, "thing") == ruled(marked, word + word[-1]) == NEVER


@pytest.mark.parametrize(
    "marked",
    [
        "A |film|. It ends",
        "THE FILM IS |TERRIBLE|",
        "a comedy/|film| hybrid",
        "<b>|film|</b>",
        "Note: |film|",
    ],
)
def test_ordinary_words_are_left_to_the_networks(marked):
    assert ruled(marked, "movie") is None


@pytest.mark.parametrize(
    ("marked", "substitute", "passes"),
    [
        ("it is |terrible|", "terible", True),
        ("it is fine|.|", "!", True),
        ("I think |that |it is", "", True),
        ("I |don't| know", "dont", True),
        ("it is ||good", "not ", False),
        ("it is |not |good", "", False),
        ("I |can| go", "can't", False),
        ("it costs |1.5| pounds", "15", False),
        ("we saw |two| dogs", "three", False),
        ("nice view, ||food", "bad ", False),
    ],
)
def test_edits_that_are_not_swaps(marked, substitute, passes):
    assert (ruled(marked, substitute) >= PASS_MARK) == passes


def test_a_slip_that_makes_another_word_is_no_typo():
    assert ruled("it is |good|", "goof") is None
