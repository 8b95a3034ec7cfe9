import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes import protected
from textattack_hydra.substitutes.protected import Protected
from textattack_hydra.substitutes.synonyms.table import WordSwapTable
from toys import TABLE


def editable(text, pattern):
    return [slot.word for slot in Protected(WordSwapTable(TABLE), [pattern]).slots(text)]


def test_a_repeat_inside_a_repeat_ends():
    text = "a good and lovely thing that we saw and then saw again and again. Great film!"
    assert editable(text, r"/(\w+\s?)+!/") == ["good", "lovely"]


def test_a_pattern_that_takes_too_long_is_named(monkeypatch):
    monkeypatch.setattr(protected, "SECONDS_A_TEXT", 0.05)
    with pytest.raises(SetupError, match=r"pattern /\(a\|aa\)\+\$/ took more than"):
        editable("a" * 80 + " good film", "/(a|aa)+$/")


@pytest.mark.parametrize(
    "pattern", ["/a{99999999999999}/", "/a{999999999,}/", "/a{1,99999999999999}/", "/(/"]
)
def test_a_pattern_that_cannot_be_compiled_is_refused_in_one_line(pattern):
    with pytest.raises(SetupError, match=r"^The protected pattern .*\.$"):
        editable("a good film", pattern)
