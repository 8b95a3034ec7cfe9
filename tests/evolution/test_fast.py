from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra.evolution.belief import Prior
from textattack_hydra.evolution.effort import EFFORTS
from textattack_hydra.evolution.fast import fast_search
from textattack_hydra.evolution.hydra import hydra_search
from textattack_hydra.evolution.population import Population
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.scores_and_labels import LabelBelief, ScoreBelief
from textattack_hydra.evolution.solutions import count, count_up_to
from toys import RandomProblem

problems = st.builds(RandomProblem, st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans())


def blank_prior(sizes):
    edits = sum(sizes)
    positions = np.repeat(np.arange(len(sizes)), sizes)
    choices = np.concatenate([np.arange(1, size + 1) for size in sizes])
    zeros = np.zeros(edits)
    return Prior(positions, choices, zeros + 0.25, zeros + 1, np.eye(edits), zeros, np.linspace(0, 1, edits))


def evolve(problem, effort="medium"):
    population = Population(problem)
    reason = fast_search(problem, population, Random(0), blank_prior(problem.sizes), EFFORTS[effort])
    return population.best, reason


def true_minimum(problem):
    outcomes = {x: problem.outcome(x) for x in product(*(range(size + 1) for size in problem.sizes))}
    return min((count(x) for x, outcome in outcomes.items() if outcome and outcome.success), default=None)


def large_problem(seed, decision):
    problem, rng = RandomProblem(seed, decision), Random(seed)
    problem.sizes, problem.cap, problem.start = [4] * 20, 10, -5
    weights = [rng.expovariate(1) ** 2 / 3 for _ in problem.sizes]
    problem.effects = [[0.0] + [weight * rng.gauss(0.5, 0.7) for _ in range(4)] for weight in weights]
    return problem


@settings(max_examples=60, deadline=None, derandomize=True)
@given(problems, st.sampled_from(["low", "max"]))
def test_asks_nothing_twice_and_claims_only_what_is_true(problem, effort):
    best, reason = evolve(problem, effort)
    assert len(problem.asked) == len(set(problem.asked))
    flips = [x for x in problem.asked if (outcome := problem.outcome(x)) and outcome.success]
    assert best.outcome.success == bool(flips)
    assert best.edits == min(map(count, flips), default=best.edits)
    if reason == "proven minimal":
        assert best.edits == true_minimum(problem)
    elif effort == "max" and best.outcome.success:
        assert best.edits > 2


@pytest.mark.parametrize(("decision", "saving"), [(False, 4), (True, 2)])
def test_changes_no_more_words_than_algorithm_1_for_far_fewer_queries(decision, saving):
    fast, paper = np.zeros(2), np.zeros(2)
    for seed in range(8):
        ours, theirs = large_problem(seed, decision), large_problem(seed, decision)
        best, _ = evolve(ours)
        hydra_search(theirs, population := Population(theirs), Random(0), 2000)
        if population.best.outcome.success:
            assert best.outcome.success
            fast += best.edits, len(set(ours.asked))
            paper += population.best.edits, len(set(theirs.asked))
    assert fast[0] <= 1.1 * paper[0]
    assert fast[1] * saving < paper[1]


def test_a_flip_is_found_where_the_scores_never_move_before_it():
    problem = large_problem(0, decision=False)
    flips = lambda x: x[3] == 2 and x[11] == 4  # noqa: E731
    problem.outcome = lambda x: Outcome(True, 1.0, (30.0,)) if flips(x) else Outcome(False, 0.0, (-30.0,))
    best, _ = evolve(problem)
    assert flips(best.solution)
    assert best.edits == 2


def test_a_hopeless_text_is_given_up_soonest_unless_the_model_is_sure():
    def queries(margin, within_reach):
        problem = large_problem(0, decision=False)
        reach = sum(sorted(map(max, problem.effects))[-problem.cap :])
        factor = -margin * within_reach / reach
        problem.start, problem.effects = margin, [[factor * each for each in row] for row in problem.effects]
        assert not evolve(problem)[0].outcome.success
        return len(problem.asked)

    assert 2 * queries(-3, 0.02) < min(queries(-3, 0.85), queries(-5, 0.02))


@pytest.mark.parametrize("seed", range(6))
def test_labels_that_teach_nothing_keep_the_search_within_the_cap(seed):
    problem, rng = RandomProblem(seed, decision=True), Random(seed)
    problem.sizes, problem.cap = [2] * 5, 2
    only = tuple(rng.sample([1, 2, 0, 0, 0], 5))  # any further edit undoes it
    problem.outcome = lambda x: Outcome(x == only, np.inf if x == only else count(x))
    assert evolve(problem)[0].solution == only
    before = problem.asked[: problem.asked.index(only)]
    assert sum(count(x) > problem.cap for x in before) <= sum(problem.sizes)


def test_a_belief_that_drops_answers_fits_as_one_that_never_had_them(monkeypatch):
    monkeypatch.setattr("textattack_hydra.evolution.belief.MOST_ANSWERS", 3)
    monkeypatch.setattr("textattack_hydra.evolution.scores_and_labels.MOST_ANSWERS", 3)
    answers = [((0, 2), -2.0), ((1,), -2.9), ((3, 4), -1.0), ((5,), -2.8), ((0, 5), -1.5)]
    means = []
    for told in (answers, answers[::2]):
        belief = ScoreBelief(blank_prior([2, 2, 2]), (-3.0,))
        for edits, margin in told:
            belief.observe(edits, Outcome(False, 0.1, (margin,)))
        belief.fit(2, ())
        means.append(belief.posterior.mean)
    assert means[0] == pytest.approx(means[1])


def test_a_belief_follows_the_class_that_is_within_reach():
    belief = ScoreBelief(blank_prior([1, 1, 1]), (-3.0, -4.0))
    for edit, margins in enumerate([(-3.0, -2.0), (-3.0, -1.5), (-2.9, -4.0)]):
        belief.fit(2, ())
        belief.observe([edit], Outcome(False, 0.1, margins))
    belief.fit(2, ())
    assert belief.margin([0, 1])[0] > 0 > belief.margin([0, 2])[0]


def test_labels_alone_single_out_the_edit_that_flips():
    belief = LabelBelief(blank_prior([1] * 4))
    for edits in [(0, 1), (1, 2), (2, 3), (0, 3), (0, 2), (1, 3)]:
        belief.fit(1, ())
        belief.observe(edits, Outcome(2 in edits, 0))
    belief.fit(1, ())
    assert belief.insertion_odds(()).argmax() == 2


@pytest.mark.parametrize("seed", range(20))
def test_solutions_are_counted_as_they_would_be_listed(seed):
    rng = Random(seed)
    sizes, edits = [rng.randrange(4) for _ in range(rng.randrange(6))], rng.randrange(5)
    listed = sum(count(each) <= edits for each in product(*(range(size + 1) for size in sizes)))
    assert count_up_to(edits, sizes, listed) == listed
    assert count_up_to(edits, sizes, listed - 1) > listed - 1
