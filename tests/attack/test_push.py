"""Bringing a text near the boundary, for a search from labels."""

import pytest

from textattack_hydra.attack import fast
from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.attack.slot_search import Kind, SlotSearch
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.victims.victim import Victim
from toys import Counting, WeighedWords, toy_similarity

VICTIM = WeighedWords()
VICTIM.weights |= {"alas": -0.5, "hurrah": 0.5}
SLOTS = load_substitutes(VICTIM.table).slots
TEXTS = [text for text, _ in VICTIM.rows(200, 16)]
# The three best edits flip these, and random ones seldom do.
HARD = [text for text in TEXTS if VICTIM.can_flip(text, 3) and not VICTIM.can_flip(text, 2)][:4]
HOPELESS = next(text for text in TEXTS if not VICTIM.can_flip(text, 16))


@pytest.fixture(autouse=True)
def passages(monkeypatch):
    monkeypatch.setattr(fast, "stock_passages", lambda rng: [["alas"], ["hurrah"]])


def attack(text, model=VICTIM, allows=None, budget=6000):
    search = SlotSearch(
        fast.Fast("medium"), [Kind("synonyms", SLOTS, lambda words: words)], toy_similarity, allows
    )
    gate = Gate(Victim.of(model, VICTIM.classes), budget)
    return attack_example(Example((text,)), Task("decision"), gate, search, 0.25, 0), gate.queries


def test_a_push_finds_a_first_flip_sooner():
    pushed, plain = (
        sum(attack(text, allows=allows)[0].progress[0][0] for text in HARD)
        for allows in (None, lambda _: True)
    )
    assert pushed < plain


def test_a_pushed_flip_is_no_success():
    model = Counting(VICTIM)
    found, queries = attack(HOPELESS, model, budget=40)
    assert any(VICTIM.margin(text) * VICTIM.margin(HOPELESS) < 0 for text in model.seen)
    assert (found.edits, found.stop, queries) == ([], Stop.BUDGET_SPENT, len(model.seen))


def test_the_encoder_reads_no_text_that_failed(monkeypatch):
    monkeypatch.setattr(TextProblem, "similarity", lambda *_: pytest.fail("a tie among failures was ranked"))
    found, queries = attack(HOPELESS, budget=100)
    assert not found.edits
    assert queries > 90


def test_constraints_rule_pushes_out():
    model = Counting(VICTIM)
    attack(HOPELESS, model, allows=lambda _: True, budget=40)
    assert {len(text.split()) for text in model.seen} == {16}


def test_a_push_that_gets_no_class_leaves_the_row_settled():
    def refuses_long_texts(texts):
        if any(len(text.split()) > 16 for text in texts):
            raise ValueError("too long")
        return VICTIM(texts)

    found, _ = attack(HARD[0], refuses_long_texts)
    assert found.edits
    assert not found.unanswered


def test_a_model_that_reads_only_the_start_is_pushed_there():
    model = Counting(VICTIM)
    model.reach = lambda texts, field: 50
    attack(HOPELESS, model, budget=20)
    pushed = [text.split() for text in model.seen if len(text.split()) > 16]
    assert pushed
    assert all(words[0] in ("alas", "hurrah") for words in pushed)
