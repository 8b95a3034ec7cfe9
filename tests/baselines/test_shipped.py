import random

import numpy as np
import pytest
import torch
from textattack.attack_recipes import DeepWordBugGao2018
from textattack.transformations import CompositeTransformation

from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.baselines.guests.load import load_guest
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.words import apply_edits
from textattack_hydra.victims.victim import Victim
from toys import Counting, praise

TWO_EDITS = "a good and lovely little film"


@pytest.fixture(scope="module")
def attack():
    recipe = load_guest("textattack:deepwordbug").search

    def run(text, label=1, budget=6000, rate=1, seed=0):
        victim = Counting()
        example, gate = (
            Example((text,) if isinstance(text, str) else text, label),
            Gate(Victim(victim), budget),
        )
        finding = attack_example(example, Task("score"), gate, recipe, rate, seed)
        assert gate.queries == len(victim.seen)
        return finding, victim.seen

    return run


def test_reports_edits_progress_and_real_queries(attack):
    result, seen = attack(TWO_EDITS)
    assert result.stop == "converged"
    assert [edit["original"] for edit in result.edits] == ["good", "lovely"]
    edited = apply_edits(TWO_EDITS, [(e["start"], e["end"], e["substitute"]) for e in result.edits])
    assert edited in seen
    assert not praise(edited)
    assert len(seen) == len(set(seen)) + 1
    assert result.progress == [[[praise(text) for text in seen].index(0) + 1, 2]]


def test_a_flip_over_the_cap_is_a_failure(attack):
    result, _ = attack(TWO_EDITS, rate=0.25)
    assert (result.stop, result.edits) == ("over cap", [])


def test_a_small_budget_gives_a_prefix_of_the_full_run(attack):
    _, full = attack(TWO_EDITS)
    for budget in range(1, len(full) - 1):
        result, seen = attack(TWO_EDITS, budget=budget)
        assert (seen[:-1], result.stop) == (full[: budget - 1], "budget spent")


def test_a_probe_that_flips_is_no_answer(attack):
    result, seen = attack("good film", budget=3)
    assert "[UNK] film" in seen
    assert not result.edits


def test_only_the_last_field_changes(attack):
    result, seen = attack(("a good film", TWO_EDITS))
    assert len(result.edits) == 2
    assert {question for question, _ in seen} == {"a good film"}


def test_the_seed_alone_decides_the_run_and_the_global_generators_are_kept(attack):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.initial_seed()

    before = states()
    assert attack(TWO_EDITS)[1] == attack(TWO_EDITS)[1] != attack(TWO_EDITS, seed=1)[1]
    assert states() == before


@pytest.mark.parametrize(
    ("text", "label", "reason"), [("good", 0, "misclassified"), ("", 0, "no substitutes")]
)
def test_says_why_it_did_not_search(attack, text, label, reason):
    result, seen = attack(text, label)
    assert (result.stop, seen) == (reason, [text])


@pytest.mark.parametrize(
    ("name", "cause"), [("hotflip", "gradients"), ("seq2sick", "generates"), ("print(1)", "deepwordbug")]
)
def test_refuses_a_recipe_that_cannot_run(name, cause):
    with pytest.raises(SetupError, match=cause):
        load_guest(f"textattack:{name}")


@pytest.mark.parametrize("loader", [(DeepWordBugGao2018, "build"), (CompositeTransformation, "__call__")])
def test_a_resource_missing_at_build_or_at_first_use_is_a_setup_error(monkeypatch, loader):
    def missing(*_, **__):
        raise LookupError("no tagger")

    monkeypatch.setattr(*loader, missing)
    with pytest.raises(SetupError, match="no tagger"):
        load_guest("textattack:deepwordbug")
