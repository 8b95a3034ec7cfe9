import random
from collections import OrderedDict

import numpy as np
import pytest
import torch
from textattack.attack_recipes import DeepWordBugGao2018
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.shared import AttackedText
from textattack.transformations import CompositeTransformation

from textattack_hydra.baselines.shipped import ShippedRecipe
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.goals import ScoreBasedGoal
from textattack_hydra.substitutes.words import apply_edits
from textattack_hydra.victims.victim import Victim
from toys import Counting, praise, toy_scores

TWO_EDITS = "a good and lovely little film"


@pytest.fixture(scope="module")
def attack():
    recipe = ShippedRecipe("deepwordbug", Victim(toy_scores))

    def run(text, label=1, budget=6000, rate=1, seed=0):
        victim = Counting()
        goal = ScoreBasedGoal(victim, query_budget=budget)
        return recipe.attack(goal, AttackedText(text), label, rate, seed), victim.seen

    return run


def test_reports_edits_progress_and_real_queries(attack):
    result, seen = attack(TWO_EDITS)
    assert (result.goal_status, result.stop_reason) == (Status.SUCCEEDED, "converged")
    assert [edit["original"] for edit in result.edits] == ["good", "lovely"]
    edited = apply_edits(TWO_EDITS, [(e["start"], e["end"], e["substitute"]) for e in result.edits])
    assert edited == result.attacked_text.text
    assert result.num_queries == len(seen) == len(set(seen))
    assert result.progress == [[[praise(text) for text in seen].index(0) + 1, 2]]


def test_a_flip_over_the_cap_is_a_failure(attack):
    result, _ = attack(TWO_EDITS, rate=0.25)
    assert (result.stop_reason, result.attacked_text.text, result.edits) == ("over cap", TWO_EDITS, [])


def test_a_small_budget_gives_a_prefix_of_the_full_run(attack):
    _, full = attack(TWO_EDITS)
    for budget in range(1, len(full)):
        result, seen = attack(TWO_EDITS, budget=budget)
        assert (seen, result.stop_reason) == (full[:budget], "budget spent")


def test_a_probe_that_flips_is_no_answer(attack):
    result, seen = attack("good film", budget=3)
    assert "[UNK] film" in seen
    assert result.goal_status == Status.SEARCHING


def test_only_the_last_field_changes(attack):
    result, seen = attack(OrderedDict(question="a good film", answer=TWO_EDITS))
    assert (result.field, len(result.edits)) == (1, 2)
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
    assert (result.stop_reason, seen) == (reason, [text])


@pytest.mark.parametrize(
    ("name", "cause"), [("hotflip", "gradients"), ("seq2sick", "generates"), ("print(1)", "deepwordbug")]
)
def test_refuses_a_recipe_that_cannot_run(name, cause):
    with pytest.raises(SetupError, match=cause):
        ShippedRecipe(name, Victim(toy_scores))


@pytest.mark.parametrize("loader", [(DeepWordBugGao2018, "build"), (CompositeTransformation, "__call__")])
def test_a_resource_missing_at_build_or_at_first_use_is_a_setup_error(monkeypatch, loader):
    def missing(*_, **__):
        raise LookupError("no tagger")

    monkeypatch.setattr(*loader, missing)
    with pytest.raises(SetupError, match="no tagger"):
        ShippedRecipe("deepwordbug", Victim(toy_scores))
