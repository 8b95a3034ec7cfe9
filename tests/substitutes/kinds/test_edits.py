import pickle
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from textattack_hydra import WordSwapForms, WordSwapLookalikes, WordSwapPadding, WordSwapTypos
from textattack_hydra.edits import KINDS
from textattack_hydra.substitutes.english.lexicon import is_in_dictionary
from textattack_hydra.substitutes.kinds.padding import telling_passages
from textattack_hydra.substitutes.load import load_edits
from textattack_hydra.substitutes.words import apply_edits

PROSE = (
    "the a not never three 42 London my card payment wonderful colour can't do I it is PIN café , . ? \" \n"
)
TEXTS = st.lists(st.sampled_from(PROSE.split(" ")), max_size=14).map(" ".join)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def offered(source, text):
    return {slot.word: slot.substitutes for slot in source.slots(text)}


def variants(source, text):
    slots = source.slots(text)
    return {apply_edits(text, [(slot.start, slot.end, new)]) for slot in slots for new in slot.substitutes}


@seeded
@given(TEXTS)
def test_every_slot_is_a_span_of_the_text_with_distinct_changes(text):
    for slot in load_edits(KINDS, {"card": ["pass"]}).slots(text):
        assert text[slot.start : slot.end] == slot.word != "PIN"
        assert slot.word not in slot.substitutes
        assert len(set(slot.substitutes)) == len(slot.substitutes) > 0


@seeded
@given(TEXTS)
def test_a_typo_is_one_slip_that_keeps_the_first_letter_and_makes_no_word(text):
    for word, typos in offered(WordSwapTypos(), text).items():
        assert word not in ("not", "never", "three", "42", "London", "can't")
        for typed in typos:
            assert (typed[0], OSA.distance(word, typed)) == (word[0], 1)
            assert typed == "cafe" or not is_in_dictionary(typed)


def test_a_typo_does_not_look_more_like_another_word():
    typos = offered(WordSwapTypos(per_word=100), "please receive my card and the form")
    assert {"recieve", "receve", "receivr"} <= set(typos["receive"])
    assert "crad" in typos["card"]
    assert {"cart", "cad", "carf"}.isdisjoint(typos["card"])
    assert "from" not in typos["form"]


def test_a_missing_accent_is_a_typo_unless_it_makes_another_word():
    typos = offered(WordSwapTypos(), "la película está muy bien y la canción también, hace años que la vi")
    assert "cancion" in typos["canción"]
    assert "esta" not in typos["está"]
    assert "anos" not in typos["años"]


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("Where is my card", "where is my card"),
        ("where is my card", "where is my card."),
        ("It came today.", "It came today"),
        ("I do not like it", "I don't like it"),
        ("I don't like it", "I do not like it"),
        ("I don't like it", "I don’t like it"),
        ("I think it is lost", "I think it's lost"),
        ("my favourite Colour", "my favorite Colour"),
        ("I waited 3 days", "I waited three days"),
        ("it is FREE", "it is free"),
        ('he said "yes" to it', 'he said “yes" to it'),
    ],
)
def test_a_form_is_offered(text, form):
    assert form in variants(WordSwapForms(), text)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("It came today?", "It came today"),
        ("Why can't I pay", "Why cannot I pay"),
        ("Why isn't my card here", "Why is not my card here"),
        ("I know where it is", "I know where it's"),
        ("I have a card", "I've a card"),
        ("it's been lost", "it is been lost"),
        ("please check my story", "please cheque my story"),
        ("please check my story", "please check my storey"),
        ("I want 2 go", "I want two go"),
        ("it took twenty two days", "it took twenty 2 days"),
        ("send it to the US", "send it to the us"),
        ("so do I. It is late", "so do I. It is late!"),
    ],
)
def test_a_form_that_changes_the_meaning_or_the_grammar_is_not(text, wrong):
    assert wrong not in variants(WordSwapForms(), text)


def test_lookalikes_disguise_words_and_leave_numbers_and_links_usable():
    found = offered(WordSwapLookalikes(), "claim 100 at www.example.com/prize win150p")
    assert found == {
        "claim": ("\u0441laim", "cl\u200baim", "cl4im", "c l a i m"),
        "at": ("\u0430t", "a\u200bt"),
    }


def test_a_combining_mark_stays_with_its_letter_in_a_disguise():
    word = normalize("NFD", "éé")
    assert f"{word[:2]}\u200b{word[2:]}" in offered(WordSwapLookalikes(), word)[word]


@seeded
@given(TEXTS)
def test_padding_leaves_the_text_whole(text):
    for padded in variants(WordSwapPadding(["See you at home."]), text):
        assert padded.startswith(f"{text} ") or padded.endswith(f" {text}")


def test_padding_is_in_the_language_of_the_text():
    own, text = "nos vemos mañana en la casa de mi madre", "has ganado un premio, llama ahora para recibirlo"
    padding = WordSwapPadding([own, "See you at home tomorrow, then."])
    assert variants(padding, text) == {f"{own} {text}", f"{text} {own}"}


def test_passages_from_a_file_are_short_plain_and_typical_of_their_class():
    ham = ["call me on 555 0100 now", "see www.example.com for it", "ok", "so " * 40, "WHY ARE YOU LATE"]
    ham += ["you win this time, then", "see you at home, love", "see you at home soon"]
    rows = [(text, "ham") for text in ham] + [("you win a prize this time", "spam")] * 3
    (passages,) = telling_passages(rows, ["ham"]).values()
    assert sorted(passages[:2]) == ["see you at home soon", "see you at home, love"]
    assert passages[2:] == ["you win this time, then"]


@pytest.mark.parametrize("kind", ["typos", "forms", "lookalikes"])
def test_protected_words_stay_in_every_kind(kind):
    text = "Colour matters, and I do not like the payment"
    free, kept = (load_edits(kind, None, protect=protect) for protect in ([], ["colour", "/do n/"]))
    assert "Colour" in offered(free, text)
    assert (kept.kind, kept.most_edits(30)) == (kind, free.most_edits(30))
    assert all("Colour " in each and " do n" in each for each in variants(kept, text))
    assert pickle.loads(pickle.dumps(kept)).slots(text) == kept.slots(text) != []
