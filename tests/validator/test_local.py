import math
import random

import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.precision import is_rough, roughly
from textattack_hydra.substitutes.synonyms import masked_model
from textattack_hydra.validator import local
from textattack_hydra.validator.cases import PASS_MARK, Case
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.local import LocalValidator
from textattack_hydra.validator.signals import cloze
from textattack_hydra.validator.signals import combined as signals


def edit(text, word, substitute):
    return text.index(word), text.index(word) + len(word), substitute


def case(text, word, substitute, **known):
    return Case(text, (edit(text, word, substitute),), **known)


def chance(*arguments, domain=None, **known):
    return LocalValidator(domain).rate([case(*arguments, **known)])[0].chance


GOOD = [
    ("How do I change my PIN?", "change", "modify"),
    ("sales of certain fiber optic equipment", "fiber", "fibre"),
    ("She bought a cheap ticket.", "bought", "purchased"),
    ("The film is terrible.", "terrible", "awful"),
    ("The film is terrible.", "terrible", "terrbile"),
]
BAD = [
    ("The acting is incredible.", "incredible", "unconvincing"),
    ("a worthwhile way to spend two hours", "spend", "waste"),
    ("I cannot use my card.", "card", "badge"),
    ("The food was good.", "good", "bad"),
    ("I want to leave.", "want", "require"),
]


@pytest.mark.parametrize(("text", "word", "substitute"), GOOD)
def test_a_good_edit_passes_both_the_screen_and_the_rating(text, word, substitute):
    assert LocalValidator().screen(text, None, None, [edit(text, word, substitute)]) == [True]
    assert chance(text, word, substitute) >= PASS_MARK


@pytest.mark.parametrize(("text", "word", "substitute"), BAD)
def test_a_bad_edit_fails(text, word, substitute):
    assert chance(text, word, substitute) < PASS_MARK


def test_the_sentence_decides():
    fitting = chance("The exam was very hard.", "hard", "difficult")
    assert fitting >= PASS_MARK > chance("I slept on the hard floor.", "hard", "difficult")


def test_the_screen_drops_what_the_tables_rule_out():
    text = "I bought a card with my PIN"
    edits = [edit(text, *pair) for pair in [("card", "badge"), ("bought", "purchased"), ("PIN", "CODE")]]
    assert LocalValidator().screen(text, None, None, edits) == [False, True, False]


def test_nothing_to_rate():
    validator = LocalValidator()
    assert validator.rate([]) == validator.screen("text", None, None, []) == []
    assert validator.rate([Case("text", ())]) == [(1.0, ())]


def test_an_edit_is_rated_the_same_in_any_flip_and_batch():
    text = "The movie was really funny, and the kids want to buy a big poster of it."
    pairs = "movie film", "really truly", "funny odd", "kids children", "buy purchase", "big large"
    edits = [edit(text, *pair.split()) for pair in pairs]
    alone = {one: LocalValidator().rate([Case(text, (one,))])[0].chance for one in edits}
    generator = random.Random(0)
    cases = [Case(text, tuple(sorted(generator.sample(edits, generator.randint(1, 6))))) for _ in range(20)]
    *ratings, _ = LocalValidator().rate([*cases, case(*GOOD[0])])
    for rated, rating in zip(cases, ratings, strict=True):
        chances = [alone[one] for one in rated.edits]
        assert (rating.chance >= PASS_MARK) == (math.prod(chances) >= PASS_MARK)
        for given, own in zip(rating.edits, chances, strict=True):
            assert given == pytest.approx(own, abs=1e-3) or (given == 1 and rating.chance < PASS_MARK)
        assert 0 <= rating.chance <= min(rating.edits)
    assert {rating.chance >= PASS_MARK for rating in ratings} == {True, False}
    assert any(1 in rating.edits for rating in ratings)


@pytest.mark.parametrize(("rough", "given"), [(0.47, 0.51), (0.53, 0.51), (0.9, 0.9), (0.1, 0.1)])
def test_a_near_tie_is_rated_in_full_precision(monkeypatch, rough, given):
    validator = LocalValidator()
    monkeypatch.setattr(
        validator, "_chances", lambda swaps: dict.fromkeys(swaps, rough if is_rough() else 0.51)
    )
    with roughly():
        assert validator.rate([case(*GOOD[0])])[0].chance == given


def test_distant_text_is_not_read():
    text = "The film was fine and we all went home. " * 3 + "She bought it. " + "It rained all day. " * 5
    assert chance("Hello there. " * 5000 + text + "Bye. " * 5000, "bought", "purchased") == pytest.approx(
        chance(text, "bought", "purchased")
    )


def test_a_substitute_from_the_new_class_is_doubted():
    rows = [("my payment is late", "payment"), ("my transfer is late", "transfer")] * 50
    swap = "Why is my payment late?", "payment", "transaction"
    known = {"label": "payment", "flipped_to": "transaction"}
    harmless = Domain.of([*rows, *[("my bill is late", "transaction")] * 50])
    telling = Domain.of([*rows, *[("my transaction is late", "transaction")] * 50])
    assert chance(*swap, domain=telling, **known) < chance(*swap, domain=harmless, **known)


def test_a_hopeless_flip_is_refused_without_the_models(monkeypatch):
    monkeypatch.setattr(signals, "model_signals", lambda *_: pytest.fail("the models were asked"))
    sentence = "I cannot use my card. "
    start, end, new = edit(sentence, "card", "badge")
    edits = tuple((start + n * len(sentence), end + n * len(sentence), new) for n in range(8))
    (rating,) = LocalValidator().rate([Case(sentence * 8, edits)])
    assert rating.chance < local.HOPELESS
    assert min(rating.edits) >= PASS_MARK  # none is banned unread


def test_ratings_are_remembered_up_to_a_bound(monkeypatch):
    monkeypatch.setattr(local, "REMEMBERED_SWAPS", 2)
    validator, cases = LocalValidator(), [case(*swap) for swap in GOOD[:3]]
    ratings = validator.rate(cases)
    monkeypatch.setattr(signals, "model_signals", lambda *_: pytest.fail("rated twice"))
    assert validator.rate(cases[1:]) == ratings[1:]
    assert len(validator._remembered) == 2


@pytest.mark.parametrize(("module", "load"), [(cloze, cloze.Cloze), (masked_model, masked_model.MaskedModel)])
def test_a_missing_model_is_named(monkeypatch, module, load):
    def offline(name):
        raise OSError("offline")

    monkeypatch.setattr("transformers.AutoModelForMaskedLM.from_pretrained", offline)
    with pytest.raises(SetupError, match=f"hf download {module.MODEL}"):
        load("cpu")
