import random
import threading
from contextlib import suppress

import numpy as np
import pytest
import torch
from textattack import Attack
from textattack.attack_recipes import AttackRecipe, DeepWordBugGao2018
from textattack.constraints.pre_transformation import RepeatModification
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import TargetedClassification, UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.search_methods import (
    AlzantotGeneticAlgorithm,
    BeamSearch,
    GreedySearch,
    GreedyWordSwapWIR,
    ImprovedGeneticAlgorithm,
    ParticleSwarmOptimization,
    SearchMethod,
)
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_hydra import FastSearch, HydraText
from textattack_hydra.errors import SetupError
from textattack_hydra.store.ledger import read_ledger
from textattack_hydra.store.manifest import read_manifest
from toys import ROWS, TABLE, Counting, praise, toy_labels, toy_scores, toy_similarity

BREAKS = [*["success"] * 4, "failure", "skipped"]


def statuses(records):
    return [record["status"] for record in records]


def changes(record):
    return [(edit["original"], edit["substitute"]) for edit in record["edits"]]


class Search(SearchMethod):
    is_black_box = True

    def candidates(self, result):
        return self.get_transformations(result.attacked_text, original_text=result.attacked_text)


class Splicer(Search):
    """Builds its texts from strings, and reads the raw output."""

    def perform_search(self, start):
        words, goal = start.attacked_text.words.copy(), self.goal_function
        for candidate in self.candidates(start):
            (index,) = candidate.attack_attrs["newly_modified_indices"]
            if (
                goal.get_result(candidate)[0].raw_output[goal.ground_truth_output]
                < start.raw_output[start.output]
            ):
                words[index] = candidate.words[index]
        return goal.get_result(AttackedText(" ".join(words)))[0]


class Direct(Search):
    """Asks the model itself, and keeps its own count."""

    def perform_search(self, start):
        best = start
        while best.goal_status != Status.SUCCEEDED and (texts := self.candidates(best)):
            scores = self.goal_function.model([text.tokenizer_input for text in texts])
            self.goal_function.num_queries += len(texts)
            (best,), _ = self.get_goal_results([texts[scores[:, start.output].argmin()]])
        return best


class Walk(Search):
    """From labels alone, with each global generator, and with state that it never resets."""

    is_decision_based = True

    def __init__(self):
        self.steps = []

    def perform_search(self, start):
        now = start
        while len(self.steps) < 40 and now.goal_status != Status.SUCCEEDED:
            texts = self.candidates(now) or self.candidates(start)
            draw = random.randrange(99) + np.random.randint(99) + int(torch.randint(99, ()))
            (now,), _ = self.get_goal_results([texts[draw % len(texts)]])
            self.steps.append(now.score)
            assert set(now.raw_output) == {0, 1}
        return now


class Cheat(Search):
    def perform_search(self, start):
        text = start.attacked_text
        (result,), _ = self.get_goal_results([text.replace_words_at_indices([1, 3], ["x", "y"])])
        assert result.goal_status == Status.SEARCHING
        result.goal_status = Status.SUCCEEDED
        return result


class Stubborn(Search):
    def perform_search(self, start):
        for number in range(50):
            with suppress(BaseException):
                self.get_goal_results([start.attacked_text.replace_word_at_index(0, f"w{number}")])
        return start


class Circling(Search):
    def perform_search(self, start):
        while True:
            with suppress(Exception):
                self.get_goal_results([start.attacked_text])


class Shouting(WordSwap):
    def _get_replacement_words(self, word):
        return [word + "z"]


class Spilling(Shouting):
    def _get_transformations(self, text, indices):
        return [text.replace_word_at_index((index + 1) % text.num_words, "z") for index in indices]


class Recipe(AttackRecipe):
    @staticmethod
    def build(model):
        return Attack(UntargetedClassification(model), [RepeatModification()], Shouting(), GreedySearch())


class Unused(ModelWrapper):
    model = None

    def __call__(self, texts):
        raise AssertionError


def test_any_search_breaks_rows_with_the_shared_substitutes_and_every_query_is_counted(attack_rows, tmp_path):
    searches = [GreedySearch, BeamSearch(2), GreedyWordSwapWIR("delete"), AlzantotGeneticAlgorithm(4, 3)]
    searches += [ImprovedGeneticAlgorithm(4, 3), ParticleSwarmOptimization(4, 3), Splicer, Direct, Walk]
    victim = Counting()
    records = attack_rows(victim, attacks=searches, max_modification_rate=1)
    settings = read_manifest(tmp_path / "out").settings
    assert (len(settings["attacks"]), settings["own_edits"]) == (len(searches), [])
    for name in settings["attacks"]:
        own = [record for record in records if record["attack"] == name]
        assert statuses(own) == BREAKS, name
    for record in filter(changes, records):
        assert all(new in TABLE[old] for old, new in changes(record))
        assert bool(praise(record["adversarial"])) != bool(praise(record["original"]))
    assert sum(record["queries"] for record in records) == read_ledger(tmp_path / "out")["attack"]


def test_a_search_does_as_the_same_search_among_the_baselines(attack_rows):
    ours, theirs = (
        attack_rows(attacks=[each], out=str(n))
        for n, each in enumerate(["textfooler", GreedyWordSwapWIR("delete")])
    )
    assert [(r["queries"], len(r["edits"])) for r in ours] == [
        (r["queries"], len(r["edits"])) for r in theirs
    ]


def test_the_cap_the_budget_and_the_target_hold(attack_rows):
    capped = attack_rows(attacks=[Direct, Splicer], max_modification_rate=0.2)[:2]
    assert [(r["status"], r["stop_reason"]) for r in capped] == [
        ("failure", "converged"),
        ("failure", "over cap"),
    ]
    for record in attack_rows(attacks=[Direct, Stubborn], budget=5, out="cut")[:2]:
        assert (record["queries"], record["stop_reason"]) == (5, "budget spent")

    def three(texts):
        return [[0.5, praise(text) + 0.1, 3 * ("movie" in text)] for text in texts]

    aimed = attack_rows(
        three, attacks=[GreedySearch], classes=["negative", "positive", "x"], target="x", out="aim"
    )
    assert [changes(record) for record in aimed[:5]] == [[("film", "movie")]] * 5


@pytest.mark.parametrize("edits", ["typos", "synonyms,typos,lookalikes,forms"])
def test_other_kinds_of_edit_and_pairs_work(attack_rows, edits):
    rows = [
        ("a good film", "it's a good, lovely little film" + ", for all of us" * 5, "positive"),
        ("q", *ROWS[2]),
    ]
    options = {"header": ("a", "b", "label"), "text_column": "a", "pair_column": "b", "edits": edits}
    record = attack_rows(rows=rows, attacks=[GreedySearch], **options)[0]
    assert [old for old, _ in changes(record)] == ["good", "lovely"]
    assert not praise(record["adversarial"])


def test_edits_that_are_not_on_offer_are_no_success(attack_rows):
    with pytest.warns(UserWarning, match="edits that it may not make"):
        record = attack_rows(rows=ROWS[:1] + ROWS[4:5], attacks=[Cheat])[0]
    assert (record["status"], record["adversarial"], record["queries"]) == ("failure", None, 2)


def test_a_search_that_circles_is_ended(attack_rows, monkeypatch):
    monkeypatch.setattr("textattack_hydra.baselines.guests.visit.IDLE_CALLS", 20)
    assert attack_rows(attacks=[Circling])[0]["stop_reason"] == "no substitutes"


@pytest.mark.parametrize("error", [KeyError("oops"), SystemExit(0)])
def test_a_search_that_raises_costs_its_rows_and_is_shown_once(attack_rows, caplog, error):
    class Raising(Search):
        def perform_search(self, start):
            raise error

    records = attack_rows(attacks=["ls", Raising])
    assert statuses(records[::2]) == [*["error"] * 5, "skipped"]
    assert statuses(records[1::2]) == BREAKS
    assert caplog.text.count("in perform_search") == 1


def test_a_row_depends_on_the_seed_and_not_on_the_rows_before_it(attack_rows):
    search, options = Walk(), {"model": toy_labels, "classes": ["negative", "positive"]}
    whole = attack_rows(attacks=[search], **options)
    assert (
        attack_rows(attacks=[search], out="back", rows=ROWS[::-1], **options)[-1] | {"row": 1, "id": "1"}
        == whole[0]
    )
    assert attack_rows(attacks=[search], out="other", search_seed=1, **options) != whole
    assert vars(search) == {"steps": []}


def test_our_own_search_methods_are_taken_too(attack_rows):
    named, given = (
        attack_rows(attacks=[each], out=str(n))
        for n, each in enumerate(["hydratext-fast:low", FastSearch(toy_similarity, effort="low")])
    )
    assert [record | {"attack": "FastSearch"} for record in named] == given


def test_a_whole_attack_keeps_its_own_edits_and_asks_the_runs_model(attack_rows, tmp_path):
    built = Recipe.build(Unused())
    ours = HydraText.build(Unused(), substitutes={"great": ["big"]}, similarity=toy_similarity)
    ours.name = "mine"
    records = attack_rows(attacks=["ls", Recipe, built, ours])
    found = {record["attack"]: changes(record) for record in records if record["row"] == 2}
    assert found["Recipe"] == found["Attack"] == [("great", "greatz")]
    assert found["mine"] == [("great", "big")]
    assert read_manifest(tmp_path / "out").settings["own_edits"] == ["Recipe", "Attack", "mine"]
    assert isinstance(built.goal_function.model, Unused)
    assert attack_rows(attacks=["ls", Recipe, built, ours]) == records


def test_an_attacks_own_goal_steers_it(attack_rows):
    def three(texts):
        return [[0.5, praise(text) + 0.1, 3 * ("filmz" in text)] for text in texts]

    attack = Attack(
        TargetedClassification(Unused(), target_class=2), [RepeatModification()], Shouting(), GreedySearch()
    )
    records = attack_rows(three, attacks=[attack], classes=["negative", "positive", "x"])
    assert changes(records[1]) == [("film", "filmz")]


def test_protected_words_hold_for_every_attack(attack_rows):
    spilling = Attack(UntargetedClassification(Unused()), [], Spilling(), GreedyWordSwapWIR("random"))
    ours = HydraText.build(Unused(), substitutes=TABLE, similarity=toy_similarity)
    ours.name = "mine"
    attacks, victim = (
        ["textattack:deepwordbug", DeepWordBugGao2018, Recipe, spilling, ours, GreedySearch],
        Counting(),
    )
    rows = [("a great film", "positive"), ("a good film", "positive"), ROWS[4]]
    records = attack_rows(victim, rows, attacks, protect=["/gr\\w+t/"])
    assert statuses(records[:12]) == ["failure"] * 6 + ["success"] * 6
    victim.seen.clear()
    attack_rows(
        victim,
        rows[:1],
        attacks,
        protect=["great"],
        out="alone",
        classes=["negative", "positive"],
        trust_setup=["constant"],
    )
    assert [text for text in victim.seen if " " in text and "great" not in text] == []


def test_a_multi_label_model_is_attacked(attack_rows):
    def tags(texts):
        return [{"praise": 0.9 if praise(text) else 0.1, "film": 0.8} for text in texts]

    rows = [row[:1] for row in ROWS[1:5]]
    records = attack_rows(tags, rows, [GreedySearch, Recipe], header=["text"], multi_label=True)
    assert statuses(records[:2]) == ["success"] * 2


class Locking(Splicer):
    def __init__(self):
        self.lock = threading.Lock()


class Named(Splicer):
    name = "pwws"


class Needy(Splicer):
    def __init__(self, width):
        self.width = width


@pytest.mark.parametrize(
    ("attacks", "options", "cause"),
    [
        ([GreedyWordSwapWIR("gradient")], {}, "gradients"),
        ([Locking], {}, "cannot be copied"),
        ([Needy], {}, "Needy could not be built.*width"),
        ([Named], {}, "stands for another attack"),
        ([BeamSearch(2), BeamSearch(3)], {}, "attribute `name`"),
        ([print], {}, "must be a TextAttack SearchMethod"),
        (["missing.py:Search"], {}, "attack's file missing.py does not exist"),
        (["mine.py"], {}, "FILE.py:NAME"),
        ([Splicer], {"workers": 2}, "FILE.py:NAME"),
        ([Splicer], {"model": toy_labels}, "is_decision_based"),
    ],
)
def test_what_cannot_run_is_refused_before_a_folder_is_made(attack_rows, tmp_path, attacks, options, cause):
    with pytest.raises(SetupError, match=cause):
        attack_rows(attacks=attacks, **{"model": toy_scores} | options)
    assert not (tmp_path / "out").exists()
