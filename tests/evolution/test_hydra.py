from itertools import pairwise, product
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.literal import algorithm_1
from textattack_hydra.evolution.hydra import hydra_search
from textattack_hydra.evolution.population import Population
from textattack_hydra.evolution.solutions import count, mutate, neighbours
from textattack_hydra.evolution.starts import random_starts
from toys import RandomProblem

problems = st.builds(RandomProblem, st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans())
seeded = settings(max_examples=200, deadline=None, derandomize=True)


def evolve(problem, seed, generations=150, from_flip=False):
    population = Population(problem)
    return population, hydra_search(problem, population, Random(seed), generations, from_flip)


@seeded
@given(problems, st.integers(0, 99))
def test_ends_with_the_population_of_the_literal_algorithm_after_the_same_draws(problem, seed):
    def f1(solution):
        outcome = problem.outcome(solution)
        return outcome and outcome.f1

    ours, theirs = Random(seed), Random(seed)
    population = Population(problem)
    hydra_search(problem, population, ours, 150)
    front, best = algorithm_1(problem.sizes, f1, problem.likeness, theirs, 150)
    assert population.best.solution == best
    assert [member.solution for member in population.members] == front
    assert ours.random() == theirs.random()


@seeded
@given(problems, st.integers(0, 99), st.integers(0, 60), st.booleans())
def test_the_population_obeys_the_papers_lemmas_and_theorem(problem, seed, generations, from_flip):
    members = evolve(problem, seed, generations, from_flip)[0].members
    assert len({member.edits for member in members}) == len(members) <= len(problem.sizes) + 1
    assert all(a.edits < b.edits and a.outcome.f1 < b.outcome.f1 for a, b in pairwise(members))
    assert not any(member.outcome.success for member in members[:-1])


@seeded
@given(problems, st.integers(0, 99))
def test_never_asks_about_what_a_known_success_keeps_out(problem, seed):
    evolve(problem, seed)
    best = None
    for solution in problem.asked:
        rank = (count(solution), -problem.likeness(solution))
        assert best is None or rank <= best
        outcome = problem.outcome(solution)
        if outcome and outcome.success:
            best = rank


@seeded
@given(problems, st.integers(0, 99))
def test_convergence_leaves_no_better_neighbour(problem, seed):
    population, reason = evolve(problem, seed, 400)
    outcomes = [problem.outcome(other) for other in neighbours(population.best.solution, problem.sizes)]
    better = [outcome for outcome in outcomes if outcome and outcome.f1 > population.best.outcome.f1]
    assert reason == "generations" or not better


def test_similarity_is_not_computed_without_a_tie():
    problem = RandomProblem(0, decision=False)
    problem.start = -30
    evolve(problem, 0)
    assert len(set(problem.asked)) > 5
    assert problem.measured == []


def test_the_three_moves_reach_exactly_the_neighbourhood():
    sizes, rng = [2, 0, 1, 3], Random(0)
    for parent in product(*(range(size + 1) for size in sizes)):
        drawn = {child for _ in range(150) for child in mutate(parent, sizes, rng)}
        assert drawn == set(neighbours(parent, sizes))


def needing_many_edits(decision):
    """Of 30 words, at least 16 must take their harmful substitute, which is one of two."""
    problem = RandomProblem(0, decision)
    problem.sizes, problem.start, problem.effects = [2] * 30, -15.5, [[0.0, 1.0, 0.0]] * 30
    return problem


def test_a_start_from_a_flip_breaks_what_the_printed_start_misses_and_shrinks_it():
    assert not evolve(needing_many_edits(True), 0)[0].best.outcome.success
    best = evolve(needing_many_edits(True), 0, from_flip=True)[0].best
    assert (best.outcome.success, best.edits) == (True, 16)


def test_goes_on_from_the_original_when_a_constraint_refuses_every_random_start():
    problem = needing_many_edits(True)
    problem.start, problem.effects = -0.5, [[0.0, 1.0, 0.0]] + [[0.0] * 3] * 29
    unconstrained = problem.outcome
    problem.outcome = lambda solution: unconstrained(solution) if count(solution) <= 1 else None
    assert not problem.outcome(next(random_starts(problem.sizes, Random(0)))).success
    assert evolve(problem, 0, 2000, from_flip=True)[0].best.solution == (1,) + (0,) * 29


def test_random_starts_grow_an_edit_at_a_time_and_then_reach_every_text():
    sizes = [2, 0, 1, 3]
    drawn = list(random_starts(sizes, Random(0)))
    assert [count(solution) for solution in drawn[:3]] == [1, 2, 3]
    assert set(drawn) == set(product(*(range(size + 1) for size in sizes)))
