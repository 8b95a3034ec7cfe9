"""Several kinds of edit at once, on random texts against victims whose margins add up."""

import math
from itertools import pairwise
from random import Random

import pytest

from textattack_hydra import WordSwapTypos
from textattack_hydra.attack.algorithms import paper
from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import SearchResult, attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.fast import Fast
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.slot_search import Kind, SlotSearch
from textattack_hydra.commands.options import AUDIT_DEFAULTS, with_defaults
from textattack_hydra.edits import KINDS, spans_of
from textattack_hydra.errors import SetupError
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.substitutes.load import load_edits, with_passages
from textattack_hydra.substitutes.words import apply_edits, find_words
from textattack_hydra.victims.victim import Victim
from toys import TABLE, toy_similarity

PHRASES = ["a good film", "I do not mind", "the colour is lovely", "it is great", "3 days", "we can't stay"]
ALL = load_edits(KINDS, TABLE)


def weighing(weights, bias):
    def classify(texts):
        margins = [bias + sum(weights(word) for word in text.split()) for text in texts]
        return [[1 / (1 + math.exp(margin)), 1 / (1 + math.exp(-margin))] for margin in margins]

    return classify


def attack(text, model, source=ALL, mode="score", budget=400, rate=0.25, algorithm=None):
    kinds = [Kind(part.kind, part.slots, part.most_edits) for part in source.parts]
    search = SlotSearch(algorithm or Fast("medium"), kinds, toy_similarity)
    gate = Gate(Victim.of(model, ["no", "yes"]), budget)
    return attack_example(Example((text,), "yes"), Task(mode), gate, search, rate, 0), gate


def random_case(seed):
    rng = Random(seed)
    text = ", ".join(rng.choices(PHRASES, k=rng.randint(2, 7)))
    weights = {word: rng.uniform(0, 1) for word in text.split()}
    bias = rng.uniform(0.2, 5) - sum(map(weights.get, text.split()))
    return text, weighing(lambda word: weights.get(word, 0), bias)


@pytest.mark.parametrize("seed", range(24))
def test_a_break_is_real_has_no_overlap_and_keeps_each_kinds_limit(seed):
    text, model = random_case(seed)
    algorithm = paper if seed % 6 == 5 else None
    source = ALL if seed % 2 else load_edits("synonyms,typos,forms", TABLE)
    found, _ = attack(text, model, source, "score" if seed % 4 else "decision", algorithm=algorithm)
    spans, words = spans_of(found.edits), len(find_words(text))
    kinds = [edit["kind"] for edit in found.edits]
    assert all(left[1] <= right[0] and left[:2] != right[:2] for left, right in pairwise(spans))
    assert len(spans) <= max(1, words // 4)
    assert all(kinds.count(part.kind) <= part.most_edits(words) for part in source.parts)
    assert bool(spans) == (model([apply_edits(text, spans)])[0][0] > 0.5)
    assert bool(spans) or not any(found.kinds.values())
    assert len(set(kinds)) != 1 or found.kinds[kinds[0]]


@pytest.mark.parametrize("seed", range(6))
def test_a_row_is_not_held_on_less_than_its_searches_need(seed):
    text, _ = random_case(seed)
    model = weighing(lambda word: len(word) / 1000, 9)
    whole, gate = attack(text, model)
    assert whole.stop.ending == "held"
    assert set(whole.kinds.values()) == {False}
    for budget in Random(seed).sample(range(2, gate.queries), 4):
        assert attack(text, model, budget=budget)[0].stop == Stop.BUDGET_SPENT


@pytest.mark.parametrize("cut", range(len(KINDS) + 1))
@pytest.mark.parametrize("stop", [Stop.TIMED_OUT, Stop.BUDGET_SPENT, Stop.UNCONFIRMED])
def test_a_row_is_not_held_if_any_one_search_is_cut_short(cut, stop):
    searches = []

    def algorithm(problem, rng):
        searches.append(problem)
        problem.evaluate([(1,) + (0,) * (len(problem.sizes) - 1)])
        if len(searches) == cut + 1:
            raise SearchOver(stop)
        return SearchResult(Stop.CONVERGED)

    found, _ = attack(", ".join(PHRASES), weighing(len, -60), algorithm=algorithm)
    assert found.stop == stop
    assert list(found.kinds.values()).count(None) == (cut < len(KINDS))


@pytest.mark.parametrize("repeats", [1, 2, 3])
def test_a_model_that_tells_one_typo_from_another_is_not_given_up_on(repeats):
    """As a transformer far from its edge: each typo moves the score a little, and one of them flips it."""
    text, typos = (
        " ".join(["the story of these people is really quite long and wonderful"] * repeats),
        WordSwapTypos(),
    )
    fatal = typos.substitutes_at("wonderful", 0)
    broken = 0
    for typo in fatal:
        model = weighing(lambda word, typo=typo: -30 * (word == typo) + Random(word).random() / 1000, 8)
        found, gate = attack(text, model, load_edits("typos", None))
        broken += bool(found.edits)
        assert found.edits or gate.queries > len(typos.slots(text))
    assert broken > len(fatal) / 2


def test_a_model_to_which_a_words_typos_are_all_alike_is_soon_left():
    text = " ".join(["the story of these people is really quite long and wonderful"] * 2)
    found, gate = attack(
        text, weighing(lambda word: (word in text.split()) / 100, 8), load_edits("typos", None)
    )
    assert found.stop.ending == "held"
    assert gate.queries < 2 * len(WordSwapTypos().slots(text))


def test_kinds_together_break_what_none_breaks_alone():
    model = weighing(lambda word: 2 * (word in ("wonderful", "not")), -1)
    found, _ = attack("we do not want this wonderful story to end", model, load_edits("typos,forms", None))
    assert [edit["kind"] for edit in found.edits] == ["forms", "typos"]
    assert found.kinds == {"typos": False, "forms": False}
    assert not found.proven_minimal


def test_a_row_is_padded_only_with_rows_of_another_class():
    passages = {"yes": ["That was all mine, mine."], "no": ["That was all theirs, theirs."]}
    model = weighing(lambda word: -9 * (word in ("mine,", "theirs,")), 1)
    found, _ = attack("a good film", model, with_passages(load_edits("padding", None), passages))
    assert [edit["substitute"].strip() for edit in found.edits] == passages["no"]


def test_substitutes_without_edits_mean_those_alone():
    assert with_defaults(AUDIT_DEFAULTS, {})["edits"] == ("synonyms", "typos", "forms")
    assert with_defaults(AUDIT_DEFAULTS, {"substitutes": TABLE})["edits"] == ("synonyms",)
    with pytest.raises(SetupError, match="would go unused"):
        with_defaults(AUDIT_DEFAULTS, {"substitutes": TABLE, "edits": ["typos"]})
