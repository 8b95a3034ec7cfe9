"""What holds for every baseline."""

import zlib
from collections import OrderedDict

import numpy as np
import pytest
from greenlet import getcurrent, greenlet
from textattack import Attack
from textattack.constraints.overlap import MaxWordsPerturbed
from textattack.goal_function_results import GoalFunctionResultStatus as Status

from textattack_hydra import GADe, LocalSearch, TextHacker
from textattack_hydra.baselines import stock
from textattack_hydra.baselines.published import flips
from textattack_hydra.catalogue import ATTACKS
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.goals import GOALS
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.words import apply_edits
from toys import TABLE, Counting, praise, toy_scores, toy_similarity

TWO_EDITS = "a good and lovely little film"
NOUNS = ["actor", "plot", "scene", "music", "story", "script", "camera", "ending"]
LONG = " ".join(NOUNS)
LONG_TABLE = {noun: [noun + ending for ending in ("ish", "like", "ful", "y")] for noun in NOUNS}
BASELINES = {
    **{search.__name__.lower(): search for search in (stock.TextFooler, stock.PWWS, stock.PSO, stock.GA)},
    "ls": LocalSearch,
    "gade": GADe,
    "texthacker": TextHacker,
}
every_baseline = pytest.mark.parametrize("name", BASELINES)


def additive(threshold):
    """Each substitute of LONG_TABLE lowers the margin by its own amount, below 1."""

    def scores(texts):
        harm = [sum(zlib.crc32(w.encode()) / 2**32 for w in text.split() if w not in NOUNS) for text in texts]
        return [[-9.0, threshold - total - 9] for total in harm]

    return scores


def run(name, text, victim=toy_scores, table=TABLE, budget=6000, rate=1, constraints=(), mode=None):
    search, own_mode = BASELINES[name], ATTACKS[name].mode
    goal = GOALS[mode or own_mode](victim, query_budget=budget)
    attack = Attack(goal, list(constraints), load_substitutes(table), search(toy_similarity, rate, seed=0))
    return attack.attack(text, 1).perturbed_result


@every_baseline
def test_finds_the_fewest_edits_and_counts_real_queries(name):
    victim = Counting()
    result = run(name, TWO_EDITS, victim)
    assert [edit["original"] for edit in result.edits] == ["good", "lovely"]
    edited = apply_edits(TWO_EDITS, [(e["start"], e["end"], e["substitute"]) for e in result.edits])
    assert edited == result.attacked_text.text
    assert not praise(edited)
    assert result.num_queries == len(victim.seen) == len(set(victim.seen)) + 1
    assert victim.seen[-1] == edited


@every_baseline
def test_a_small_budget_gives_a_prefix_of_the_full_run(name):
    full = Counting(additive(3))
    assert run(name, LONG, full, LONG_TABLE).goal_status == Status.SUCCEEDED
    for budget in (1, 2, 7, len(full.seen) - 2):
        victim = Counting(additive(3))
        assert run(name, LONG, victim, LONG_TABLE, budget).stop_reason == "budget spent"
        assert victim.seen[:-1] == full.seen[: budget - 1]  # the last may confirm a flip


@every_baseline
def test_ends_by_itself_when_nothing_flips(name):
    result = run(name, "actor plot", additive(9), LONG_TABLE)
    assert result.goal_status == Status.SEARCHING
    assert result.stop_reason in {"converged", "generations", "repeats"}


@every_baseline
@pytest.mark.parametrize("limit", [{"rate": 0.25}, {"constraints": [MaxWordsPerturbed(max_num_words=1)]}])
def test_fails_when_the_cap_or_a_constraint_forbids_every_flip(name, limit):
    result = run(name, TWO_EDITS, **limit)
    assert (result.goal_status, result.attacked_text.text) == (Status.SEARCHING, TWO_EDITS)


@every_baseline
def test_only_the_last_of_a_pair_changes(name):
    victim = Counting()
    assert run(name, OrderedDict(premise="a good film", hypothesis=TWO_EDITS), victim).edits
    assert {premise for premise, _ in victim.seen} == {"a good film"}


@pytest.mark.parametrize("name", [name for name in BASELINES if ATTACKS[name].mode == "score"])
def test_score_based_baselines_refuse_the_decision_based_goal(name):
    with pytest.raises(SetupError, match="ScoreBasedGoal"):
        run(name, TWO_EDITS, mode="decision")


@pytest.mark.parametrize(
    ("name", "probe"), [("textfooler", "a little film"), ("pwws", "a [UNK] little film")]
)
def test_a_probe_that_flips_is_counted_but_is_no_answer(name, probe):
    victim = Counting()
    result = run(name, "a good little film", victim, TABLE | {"good": ["great"]})
    assert probe in victim.seen
    assert (result.goal_status, result.num_queries) == (Status.SEARCHING, len(victim.seen))


def test_textfooler_returns_the_most_similar_flip():
    found = ["a fine film", "a decent film"]
    best = max(found, key=lambda text: toy_similarity("", [text]))
    assert run("textfooler", "a good film").attacked_text.text == best


@pytest.mark.parametrize("name", ["pso", "ga"])
def test_rescanning_a_neighbourhood_does_not_count_as_repeats(name, monkeypatch):
    # More than its 1,200 members can propose, and fewer than one generation's look-ups.
    monkeypatch.setattr(flips, "PATIENCE", 1300)
    wide = {"actor": [f"actor{a}{b}" for a in "abcdef" for b in "abcdef"], "plot": ["plots"]}
    assert run(name, "actor plot", additive(9), wide).stop_reason == "generations"


@pytest.mark.parametrize("name", ["pso", "ga"])
def test_interleaved_examples_ask_what_they_ask_alone_and_leave_numpy_as_it_was(name):
    texts = [LONG, " ".join(reversed(NOUNS))]
    scheduler = getcurrent()

    def queries(text, pause):
        victim = Counting(lambda batch: (pause(), additive(4)(batch))[1])
        run(name, text, victim, LONG_TABLE, budget=300)
        return victim.seen

    alone = [queries(text, lambda: None) for text in texts]
    together, draws = {}, []
    tasks = [greenlet(lambda t=text: together.update({t: queries(t, scheduler.switch)})) for text in texts]
    np.random.seed(1)
    while tasks := [task for task in tasks if not task.dead]:
        for task in tasks:
            task.switch()
            draws.append(np.random.random())
    assert [together[text] for text in texts] == alone
    assert draws == list(np.random.RandomState(1).random(len(draws)))


@pytest.mark.parametrize(("example", "proposals"), [(LONG, 2000), (OrderedDict(a="x", b=LONG), 500)])
def test_texthacker_keeps_to_its_published_budget(example, proposals):
    result = run("texthacker", example, lambda texts: [1] * len(texts), LONG_TABLE)
    assert result.stop_reason == "generations"
    assert 0.95 * proposals < result.num_queries <= proposals + 1


def test_local_search_sweeps_the_whole_neighbourhood_even_after_a_flip():
    assert run("ls", "a good little film").num_queries == 1 + 6 + 1


def test_gade_finds_a_flip_that_needs_most_words_changed_and_one_kept():
    def labels(texts):
        return [int([word for word in text.split() if word in NOUNS[:4]] != ["scene"]) for text in texts]

    table = {noun: LONG_TABLE[noun][:1] for noun in NOUNS}
    assert [edit["original"] for edit in run("gade", LONG, labels, table).edits] == ["actor", "plot", "music"]


def test_pso_asks_about_one_position_for_each_mutation_and_stops_at_a_flip():
    assert run("pso", LONG, additive(0.01), LONG_TABLE).num_queries == 1 + 4 + 1


def test_a_mutation_of_ga_that_gains_nothing_tries_no_other_position(monkeypatch):
    monkeypatch.setattr(stock, "POPULATION", 1)
    monkeypatch.setattr(stock, "GENERATIONS", 0)

    def harmless(texts):
        return [[0.0, 9.0 + (text != LONG)] for text in texts]

    assert run("ga", LONG, harmless, LONG_TABLE).num_queries == 1 + 4


def test_pwws_asks_about_each_substitute_once_and_then_about_one_text_an_edit():
    result = run("pwws", LONG, additive(3), LONG_TABLE)
    assert len(result.edits) > 2
    assert result.num_queries == 1 + len(NOUNS) * (1 + 4) + (len(result.edits) - 1) + 1


def test_pwws_chooses_afresh_where_its_first_choices_fail():
    margins = {"fine film": 1, "decent film": 3, "good movie": 2, "good picture": 3, "fine picture": -1}

    def scores(texts):
        return [[-9.0, margins.get(text, 4) - 9.0] for text in texts]

    assert run("pwws", "good film", scores).attacked_text.text == "fine picture"
