"""Algorithm 1, without the queries that cannot change its answer."""

from random import Random

from textattack_hydra.evolution.population import Population
from textattack_hydra.evolution.problem import Problem
from textattack_hydra.evolution.solutions import Solution, count, mutate, neighbours
from textattack_hydra.stops import Stop

GENERATIONS = 2000


def hydra_search(problem: Problem, population: Population, rng: Random, generations: int) -> Stop:
    """Evolve the population, and say why the search stopped."""
    sizes = problem.sizes
    visited = {population.best.solution}
    centre: Solution | None = None
    for _ in range(generations):
        parent = rng.choice(population.members)  # line 3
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
