import pytest
from textattack import Attack
from textattack.attack_args import BLACK_BOX_TRANSFORMATION_CLASS_NAMES
from textattack.attack_results import SuccessfulAttackResult
from textattack.constraints.overlap import LevenshteinEditDistance
from textattack.constraints.pre_transformation import RepeatModification, StopwordModification
from textattack.search_methods import GreedySearch, GreedyWordSwapWIR
from textattack.shared import AttackedText

import textattack_hydra
from textattack_hydra import HydraTextFast, ScoreBasedGoal, WordSwapForms, WordSwapTypos
from toys import toy_similarity

TEXT = "films do not get this colour right"
KINDS = ["typos", "forms", "lookalikes", "padding"]


def brittle(texts):
    """Positive only while the text is short and has its British word."""
    return [[0.1, 0.9] if "colour" in text.split() and len(text) < 45 else [0.9, 0.1] for text in texts]


def named(kind):
    path = BLACK_BOX_TRANSFORMATION_CLASS_NAMES[f"hydratext-{kind}"]
    return getattr(textattack_hydra, path.removeprefix("textattack_hydra."))()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", [GreedySearch, GreedyWordSwapWIR])
def test_each_kind_serves_textattacks_searches(kind, search):
    result = Attack(ScoreBasedGoal(brittle), [RepeatModification()], named(kind), search()).attack(TEXT, 1)
    assert isinstance(result, SuccessfulAttackResult)
    assert result.diff_color("ansi")


@pytest.mark.parametrize("edits", [*KINDS, "synonyms,typos,forms,lookalikes,padding"])
@pytest.mark.parametrize("constrained", [False, True])
def test_each_kind_serves_the_recipe(edits, constrained):
    constraints = [RepeatModification(), StopwordModification(), LevenshteinEditDistance(200)] * constrained
    attack = HydraTextFast.build(brittle, edits=edits, constraints=constraints, similarity=toy_similarity)
    result = attack.attack(TEXT, 1)
    assert [edit["kind"] for edit in result.edits] == [edits if edits in KINDS else "typos"]
    assert result.diff_color("ansi")


def test_a_constraint_binds_every_kind():
    options = {"constraints": [LevenshteinEditDistance(2)], "similarity": toy_similarity}
    assert not HydraTextFast.build(brittle, edits="padding", **options).attack(TEXT, 1).edits


def test_textattack_gets_no_more_typos_than_the_limit():
    typos = WordSwapTypos()
    assert typos(typos(AttackedText(TEXT))[0]) == []


def test_words_are_followed_through_a_contraction():
    (short,) = [each for each in WordSwapForms()(AttackedText(TEXT)) if "don't" in each.text]
    assert short.attack_attrs["original_index_map"].tolist() == [0, 1, -1, 2, 3, 4, 5]
    assert short.attack_attrs["modified_indices"] == {1}
