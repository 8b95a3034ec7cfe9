from functools import partial

import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.pooling import ROUTE
from textattack_hydra.networks.precision import roughly
from textattack_hydra.runs.scheduling.pool import Pool
from textattack_hydra.substitutes.synonyms import masked_model
from textattack_hydra.substitutes.synonyms.contextual import WordSwapContextual


def offered(text, word, **settings):
    return set(WordSwapContextual(**settings).substitutes_at(text, text.index(word)))


def test_the_sentence_decides_the_sense():
    student, lamp = offered("a bright student", "bright"), offered("a bright lamp", "bright")
    assert "smart" in student - lamp
    assert "shining" in lamp - student


def test_substitutes_are_inflected_and_cased_like_the_word():
    assert "purchased" in offered("She bought a cheap ticket", "bought")
    assert "MOVIES" in offered("I like old FILMS", "FILMS")


@pytest.mark.parametrize(
    ("text", "word", "contrasts"),
    [
        ("The film is good.", "good", {"bad", "poor", "terrible"}),
        ("the ending is believable", "believable", {"unbelievable", "incredible"}),
        ("He wore a red shirt.", "red", {"blue", "yellow", "pink"}),
        ("She hugs her father.", "father", {"mother", "son", "brother"}),
        ("It was a hot summer.", "summer", {"winter", "spring", "autumn"}),
    ],
)
def test_no_strictness_lets_an_opposite_or_a_fellow_term_through(text, word, contrasts):
    found = offered(text, word, strictness=0)
    assert found
    assert found.isdisjoint(contrasts)


@pytest.mark.parametrize(
    "text", ["I ate a hot dog", "I live in New York", "i live in new york", "Do not give up"]
)
def test_names_and_fixed_phrases_stay_whole(text):
    edited = {slot.word.lower() for slot in WordSwapContextual(strictness=0).slots(text)}
    assert edited.isdisjoint({"hot", "dog", "new", "york", "give"})


def test_a_stricter_setting_keeps_a_subset():
    text = "A fisherman wearing glasses is heading home for the night with a stunning catch"
    loose, default, strict = (
        {
            (slot.word, word)
            for slot in WordSwapContextual(strictness).slots(text)
            for word in slot.substitutes
        }
        for strictness in (0, 0.5, 0.8)
    )
    assert loose > default > strict


def test_a_text_past_the_model_s_length_is_read_to_its_end():
    text = "it is so . " * 200 + "She bought a ticket."
    assert "purchased" in offered(text, "bought")


def test_a_word_gets_the_same_substitutes_alone_as_with_the_rest():
    source, text = WordSwapContextual(), "The story is a dull mix of tired jokes. " * 8
    slots = source.slots(text)[::8]
    assert (
        [source.substitutes_at(text, slot.start) for slot in slots]
        == [slot.substitutes for slot in slots]
        != []
    )


@pytest.mark.parametrize("strictness", [-0.1, 2, "high", float("nan")])
def test_a_strictness_out_of_range_is_refused(strictness):
    with pytest.raises(SetupError, match="from 0 to 1"):
        WordSwapContextual(strictness)


def test_a_missing_model_says_how_to_get_it(monkeypatch):
    def offline(name):
        raise OSError("offline")

    monkeypatch.setattr(masked_model.AutoModelForMaskedLM, "from_pretrained", offline)
    with pytest.raises(SetupError, match="hf download"):
        masked_model.MaskedModel("cpu")


def test_rows_in_flight_share_one_reading_and_get_their_own_substitutes(monkeypatch):
    source, pool, calls = WordSwapContextual(), Pool(), []
    texts = ["She bought a cheap ticket.", "The exam was very hard, and the room was small."] * 2
    alone, reader = [source.slots(text) for text in texts], masked_model.load_masked_model("cpu").reader
    monkeypatch.setattr(
        reader, "read", lambda passages, read=reader.read: calls.append(len(passages)) or read(passages)
    )

    def attack(text):
        ROUTE.set(pool.share)
        return source.slots(text)

    with roughly():
        for text in texts:
            pool.start(partial(attack, text))
        pool.step()
    assert (pool.finished, calls, ROUTE.get()) == (alone, [2], None)
    assert all(alone)
