import pytest

from textattack_hydra.substitutes.english.lexicon import load_table, synonyms_by_tag
from textattack_hydra.substitutes.synonyms.wordnet import WordSwapLexicon


def offered(text, word):
    return set(WordSwapLexicon().substitutes_at(text, text.index(word)))


@pytest.mark.parametrize(
    ("text", "word", "wanted", "unwanted"),
    [
        ("She bought a cheap ticket", "bought", "purchased", "purchase"),
        ("She buys tickets", "buys", "purchases", "purchase"),
        ("The children laughed", "children", "kids", "kid"),
        ("a dull film", "film", "movie", "shoot"),
        ("the jokes feel old", "feel", "sense", "compassionate"),
        ("k-19 exploits our fear", "exploits", "uses", "feats"),
        ("They will film it", "film", "record", "movie"),
        ("the ending is believable", "believable", "credible", "incredible"),
        ("She bought a cheap ticket", "cheap", "tacky", "inexpensive"),
        ("GOOD film", "GOOD", "RESPECTABLE", "respectable"),
        ("Great.<br />See it", "Great", "Extraordinary", "extraordinary"),
    ],
)
def test_substitutes_keep_part_of_speech_inflection_meaning_and_case(text, word, wanted, unwanted):
    assert offered(text, word) & {wanted, unwanted} == {wanted}


def test_a_form_that_may_be_past_or_participle_gets_only_verbs_that_are_both():
    assert "shows" in offered("It demonstrates it", "demonstrates")
    assert offered("They demonstrated it", "demonstrated") & {"showed", "shown", "presented"} == {"presented"}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("We met Mr Baker there", "Baker"),
        ("New York is big", "New"),
        ("of course", "course"),
        ("they gave up", "gave"),
    ],
)
def test_names_and_idioms_are_kept(text, word):
    assert any(synonyms_by_tag(word.lower()).values())
    assert offered(text, word) == set()


def test_the_table_offers_no_obscenity_or_slur_and_at_most_ten_words():
    lists = [words for form in load_table("synonyms") for words in synonyms_by_tag(form).values()]
    assert max(map(len, lists)) == 10
    assert set().union(*lists).isdisjoint({"shit", "crappy", "bitch", "retarded", "queer", "ass", "whores"})
