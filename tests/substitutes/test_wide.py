import pytest

from textattack_hydra.substitutes.synonyms.contextual import WordSwapContextual
from textattack_hydra.substitutes.synonyms.wide import WordSwapWide


def offered(text, word, source=WordSwapWide):
    return set(source().substitutes_at(text, text.index(word)))


def test_it_offers_all_that_the_contextual_source_does_and_more():
    assert offered("It was a great day.", "great") > offered(
        "It was a great day.", "great", WordSwapContextual
    )


@pytest.mark.parametrize(
    ("text", "word", "substitute"),
    [
        ("I like the colors.", "colors", "colours"),
        ("She apologised to me.", "apologised", "apologized"),
        ("Refunds take a week.", "Refunds", "Reimbursements"),
    ],
)
def test_judged_synonyms_are_inflected_and_cased(text, word, substitute):
    assert substitute in offered(text, word)


def test_fixed_phrases_stay_whole():
    assert not offered("We ate ice cream.", "cream")
