import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra.substitutes.editable import editable_words
from textattack_hydra.substitutes.english.spelling import indefinite_article
from textattack_hydra.substitutes.words import apply_edits, find_words


def texts(words):
    return [word.text for word in words]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Great.<br /><br />See https://example.com/great-deal &amp; enjoy", ["Great", "See", "enjoy"]),
        ("write to ann@example.org or see example.com/good", ["write", "to", "or", "see"]),
        ("I don’t like half-baked plots", ["I", "don’t", "like", "half-baked", "plots"]),
        ("nai\u0308ve cafe\u0301, great 👍", ["nai\u0308ve", "cafe\u0301", "great"]),
        ("1,000 or 3.5 -lrb- fine -rrb-", ["1,000", "or", "3.5", "fine"]),
        ("small < big > tiny", ["small", "big", "tiny"]),
    ],
)
def test_markup_addresses_and_punctuation_are_not_words(text, words):
    assert texts(find_words(text)) == words


@pytest.mark.parametrize(
    ("text", "editable"),
    [
        ("I don’t like half-baked plots", ["like", "plots"]),
        ("she ca n't see", ["see"]),
        ("you need n't stay", ["stay"]),
        ("not bad, never dull", ["bad", "dull"]),
        ("two films in 1999", ["films"]),
        ("#great @fine pre- and post-war dogs' bowls", ["post-war", "bowls"]),
        ("it is so", []),
        ("", []),
    ],
)
def test_function_words_negations_numbers_and_fragments_are_not_editable(text, editable):
    assert texts(editable_words(text)) == editable


def test_an_edit_changes_only_its_own_span():
    text = "The heart art was good, good indeed"
    _, art, _, second_good, _ = editable_words(text)
    edits = [(art.start, art.end, "craft"), (second_good.start, second_good.end, "fine")]
    assert apply_edits(text, edits) == "The heart craft was good, fine indeed"


@settings(derandomize=True, deadline=None)
@given(st.text("ab1 .'’-<>&;/\u0301é\n"))
def test_putting_every_word_back_restores_the_text(text):
    assert apply_edits(text, find_words(text)) == text


def test_the_article_follows_the_sound_not_the_letter():
    vowel_sounds = ["honest", "hour", "uninspired", "unusual", "ugly", "onerous", "Easy"]
    consonant_sounds = ["useful", "unique", "european", "one-sided", "happy", "usual", "utility"]
    assert set(map(indefinite_article, vowel_sounds)) == {"an"}
    assert set(map(indefinite_article, consonant_sounds)) == {"a"}
