"""Algorithm 1, without the queries that cannot change its answer."""

import math
from random import Random

from textattack_hydra.evolution.population import Member, Population
from textattack_hydra.evolution.problem import Problem
from textattack_hydra.evolution.solutions import Solution, count, mutate, neighbours
from textattack_hydra.evolution.starts import random_starts
from textattack_hydra.stops import Stop

GENERATIONS = 2000


def hydra_search(
    problem: Problem, population: Population, rng: Random, generations: int, from_flip: bool = False
) -> Stop:
    """Evolve the population, and say why the search stopped.

    `from_flip` follows the authors' code, which finds any flip and then favours large parents. Where no
    random text flips, or a constraint refuses them all, the search goes on as the paper prints it.
    """
    sizes = problem.sizes
    shrinks = from_flip and _admit_a_flip(problem, population, rng)
    visited = {member.solution for member in population.members}
    centre: Solution | None = None
    for _ in range(generations):
        parent = _large_parent(population, rng) if shrinks else rng.choice(population.members)  # line 3
        offspring = mutate(parent.solution, sizes, rng)  # line 4
        # Only a new deletion's success can keep a sibling out. Without one, they share a call to the victim.
        in_turn = any(count(child) < parent.edits and child not in visited for child in offspring)
        visited.update(offspring)
        for batch in [[child] for child in offspring] if in_turn else [offspring]:
            population.try_out([child for child in batch if population.could_admit(child)])

        # The second stopping rule. Holding one unvisited neighbour spares a scan in every generation.
        if population.best.solution != centre:
            centre = population.best.solution
            around = neighbours(centre, sizes)
            unvisited = next(around, None)
        while unvisited in visited:
            unvisited = next(around, None)
        if unvisited is None:
            return Stop.CONVERGED
    return Stop.GENERATIONS


def _admit_a_flip(problem: Problem, population: Population, rng: Random) -> bool:
    for solution in random_starts(problem.sizes, rng):
        (outcome,) = problem.evaluate([solution])
        if outcome and outcome.success:
            population.offer(solution, outcome)
            return True
    return False


def _large_parent(population: Population, rng: Random) -> Member:
    """In proportion to exp(edits), so most generations go to shrinking the flip."""
    weights = [math.exp(member.edits - population.best.edits) for member in population.members]
    return rng.choices(population.members, weights)[0]
