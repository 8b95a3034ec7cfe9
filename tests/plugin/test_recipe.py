import json
import math
import pickle
from collections import OrderedDict
from itertools import product

import pytest
import textattack
import torch
from textattack.attack_results import FailedAttackResult, SkippedAttackResult, SuccessfulAttackResult
from textattack.constraints import Constraint
from textattack.constraints.overlap import MaxWordsPerturbed
from textattack.constraints.pre_transformation import (
    MaxModificationRate,
    MaxNumWordsModified,
    StopwordModification,
)

from textattack_hydra import HydraText, HydraTextSearch, ScoreBasedGoal
from textattack_hydra.errors import FewSubstitutesWarning, SetupError
from textattack_hydra.plugin.recipe import SEARCHES
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.victims.victim import Victim
from toys import TABLE, Counting, praise, toy_labels, toy_scores, toy_similarity

TWO_EDITS = "a good and lovely little film"
every_search = pytest.mark.parametrize(("search", "mode"), list(product(SEARCHES, ["score", "decision"])))


def build(victim=toy_scores, **options):
    defaults = {"substitutes": TABLE, "similarity": toy_similarity, "max_modification_rate": 1, "seed": 0}
    return HydraText.build(victim, **defaults | options)


@every_search
def test_finds_the_fewest_edits_and_counts_real_queries(search, mode):
    victim = Counting()
    result = build(victim, search=search, mode=mode).attack(TWO_EDITS, 1)
    assert isinstance(result, SuccessfulAttackResult)
    assert [edit["original"] for edit in result.edits] == ["good", "lovely"]
    assert praise(result.perturbed_text()) == 0
    assert result.num_queries == len(victim.seen) == len(set(victim.seen)) + 1
    assert victim.seen[-1] == result.perturbed_text()
    assert result.perturbed_result.score == (1 if mode == "score" else math.inf)
    front = json.loads(json.dumps(result.pareto_front, allow_nan=False))
    assert [len(member["edits"]) for member in front] == [0, 1, 2]
    assert front[-1]["edits"] == result.edits


@every_search
@pytest.mark.parametrize("budget", [1, 2, 3, 4, 7, 12])
def test_keeps_to_the_budget_and_returns_the_best_success_so_far(search, mode, budget):
    victim = Counting()
    result = build(victim, search=search, mode=mode, query_budget=budget).attack(TWO_EDITS, 1)
    assert result.num_queries == len(victim.seen) <= budget
    flips = [text for text in victim.seen if not praise(text)]
    changed = [len(set(text.split()) - set(TWO_EDITS.split())) for text in flips]
    assert len(result.edits) == min(changed, default=0)
    assert isinstance(result, SuccessfulAttackResult) == bool(flips)
    assert flips or result.stop_reason == "budget spent"


@every_search
def test_a_small_space_ends_the_search(search, mode):
    victim = Counting(lambda texts: [[0.2, 0.8]] * len(texts))
    result = build(victim, search=search, mode=mode).attack("good film", 1)
    assert len(victim.seen) <= 9
    assert result.stop_reason == "converged"


@pytest.mark.parametrize("text", ["it is so", "", "12345"])
def test_a_text_without_substitutes_fails_for_that_reason_and_still_prints(text):
    result = build().attack(text, 0)
    assert isinstance(result, FailedAttackResult)
    assert result.stop_reason == "no substitutes"
    assert result.diff_color("file") == (text, text)


@pytest.mark.parametrize("search", SEARCHES)
def test_scores_cannot_steer_a_decision_based_search(search):
    def surer(texts):
        return [[0.5, 9.0 * praise(text) / len(text) + bool(praise(text))] for text in texts]

    victims = Counting(), Counting(surer)
    for victim in victims:
        result = build(victim, search=search, mode="decision").attack(TWO_EDITS, 1)
        assert list(result.original_result.raw_output) == [0, 1]
    assert victims[0].seen == victims[1].seen


def three_classes(texts):
    return [[-abs(2 - praise(text) - label) for label in range(3)] for text in texts]


@every_search
def test_only_the_target_counts(search, mode):
    attack = build(three_classes, search=search, mode=mode, target=2)
    result = attack.attack(TWO_EDITS, 0)
    assert (result.perturbed_result.output, len(result.edits)) == (2, 2)
    already = attack.attack("a little film", 2)
    assert isinstance(already, SkippedAttackResult)
    assert already.stop_reason == "already at target"
    assert attack.attack("a good film", 0).stop_reason == "misclassified"


def test_a_list_of_targets_is_drawn_from_for_each_example():
    attack = build(three_classes, target={0: [1, 2]})
    drawn = [attack.attack(f"{TWO_EDITS} {n}", 0).perturbed_result.output for n in [*range(8), *range(8)]]
    assert set(drawn) == {1, 2}
    assert drawn[:8] == drawn[8:]


@pytest.mark.parametrize("search", SEARCHES)
def test_an_example_is_unaffected_by_those_before_it(search):
    alone, after = Counting(), Counting()
    build(alone, search=search).attack(TWO_EDITS, 1)
    attack = build(after, search=search)
    attack.attack("great little film", 1)
    after.seen.clear()
    attack.attack(TWO_EDITS, 1)
    assert alone.seen == after.seen


def test_textattacks_seed_is_followed():
    def queries(seed):
        victim = Counting()
        textattack.shared.utils.set_seed(seed)
        build(victim, seed=None).attack(TWO_EDITS, 1)
        return victim.seen

    assert queries(1) == queries(1) != queries(2)


@every_search
def test_a_flip_over_the_cap_is_a_failure_with_the_original_text(search, mode):
    attack = build(search=search, mode=mode, max_modification_rate=0.25)
    result = attack.attack(TWO_EDITS, 1)
    assert isinstance(result, FailedAttackResult)
    assert (result.stop_reason, result.perturbed_text(), result.edits) == ("over cap", TWO_EDITS, [])
    assert isinstance(attack.attack("good film", 1), SuccessfulAttackResult)  # one word is always allowed


LABEL_ONLY = {
    "integers": lambda texts: [int(praise(text) > 0) for text in texts],
    "one-hot": lambda texts: torch.eye(2)[[int(praise(text) > 0) for text in texts]],
    "names": Victim.of(toy_labels, ["Negative", "Positive"]),
}


@pytest.mark.parametrize("kind", LABEL_ONLY)
def test_labels_suit_the_decision_goal_and_are_refused_by_the_score_goal(kind):
    assert build(LABEL_ONLY[kind], mode="decision").attack("good film", 1).perturbed_result.output == 0
    for text, label in [("good film", 1), ("little film", 0)]:
        with pytest.raises(SetupError, match=r"gives no scores.*hydratext-decision"):
            build(LABEL_ONLY[kind]).attack(text, label)


def test_names_are_matched_to_a_named_label_or_the_data_sets_names():
    assert build(toy_labels, mode="decision").attack("good film", "POSITIVE").edits
    example = textattack.shared.AttackedText("good film", {"label_names": ["negative", "positive"]})
    assert build(toy_labels, mode="decision").attack(example, 1).edits
    with pytest.raises(SetupError, match="answers with names"):
        build(toy_labels, mode="decision").attack("good film", 1)


@pytest.mark.parametrize(("label", "target"), [(-1, None), (2, None), ("1x", None), (1, 5)])
def test_a_class_that_the_model_lacks_is_an_error(label, target):
    with pytest.raises(SetupError, match="is not a class"):
        build(target=target).attack("good film", label)


@every_search
def test_only_the_last_field_of_a_pair_changes(search, mode):
    victim = Counting()
    pair = OrderedDict(premise="The good film", hypothesis="A good film indeed")
    result = build(victim, search=search, mode=mode).attack(pair, 1)
    assert {first for first, _ in victim.seen} == {"The good film"}
    assert "[[good]]" in result.diff_color("file")[0].splitlines()[1]


def test_only_the_chosen_occurrences_change():
    def victim(texts):
        return [[0.5, 2.0 * ((" art " in text) + ("good indeed" in text))] for text in texts]

    table = {"art": ["craft"], "good": ["fine"]}
    result = build(victim, substitutes=table).attack("The heart art was good, good indeed", 1)
    assert result.perturbed_text() == "The heart craft was good, fine indeed"


class NeverFine(Constraint):
    """Like the windowed encoders, it looks at one new edit only."""

    def _check_constraint(self, text, reference):
        return text.words[max(text.attack_attrs["newly_modified_indices"])] != "fine"


@every_search
def test_constraints_hold_for_every_edit(search, mode):
    victim = Counting()
    constraints = [NeverFine(compare_against_original=False), StopwordModification({"film"})]
    assert build(victim, search=search, mode=mode, constraints=constraints).attack(TWO_EDITS, 1).edits
    assert all("fine" not in text and "film" in text for text in victim.seen)


@every_search
@pytest.mark.parametrize(
    "limit", [lambda n: MaxNumWordsModified(n), MaxWordsPerturbed, lambda n: MaxModificationRate(n / 6.1)]
)
def test_limits_on_the_number_of_edits_hold(search, mode, limit):
    for allowed, edits in [(1, 0), (2, 2)]:
        attack = build(search=search, mode=mode, constraints=[limit(allowed)])
        assert len(attack.attack(TWO_EDITS, 1).edits) == edits


def test_another_language_works_with_a_table_and_warns_without():
    def victim(texts):
        return [[0.5, float("buena" in text) + 0.1] for text in texts]

    text = "la sopa estaba muy buena"
    table = {"buena": ["rica"], "sopa": ["crema"], "muy": ["bastante"]}
    assert build(victim, substitutes=table).attack(text, 1).perturbed_text() == "la sopa estaba muy rica"
    with pytest.warns(FewSubstitutesWarning):
        build(victim, substitutes="wordnet").attack(text, 1)


def test_each_similarity_is_computed_once():
    measured = []

    def similarity(original, candidates):
        measured.extend(candidates)
        return toy_similarity(original, candidates)

    build(similarity=similarity, mode="decision").attack(TWO_EDITS, 1)
    assert len(measured) == len(set(measured)) > 0


def test_html_logs_keep_markup_as_text():
    before, after = build().attack("<script>x</script> good", 1).diff_color("html")
    assert "<script>" not in before + after
    assert ">good</font>" in before


def test_an_attack_and_its_results_can_be_pickled():
    attack = build()
    result = attack.attack(TWO_EDITS, 1)
    assert pickle.loads(pickle.dumps(attack)).attack(TWO_EDITS, 1).edits == result.edits
    assert pickle.loads(pickle.dumps(result)).pareto_front == result.pareto_front


def test_the_goal_serves_textattacks_searches_and_the_search_names_the_goals_it_needs():
    source, victim = load_substitutes(TABLE), Counting()
    greedy = textattack.Attack(ScoreBasedGoal(victim), [], source, textattack.search_methods.GreedySearch())
    assert greedy.attack(TWO_EDITS, 1).num_queries == len(victim.seen)
    stock = textattack.goal_functions.UntargetedClassification(victim)
    with pytest.raises(SetupError, match="score-based"):
        textattack.Attack(stock, [], source, HydraTextSearch(toy_similarity)).attack(TWO_EDITS, 1)
