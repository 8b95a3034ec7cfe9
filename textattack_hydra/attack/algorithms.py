"""HydraText's two searches, each of which evolves the paper's population."""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import Algorithm, TextProblem
from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.belief import Prior
from textattack_hydra.evolution.fast import EFFORTS, Effort, fast_search
from textattack_hydra.evolution.hydra import GENERATIONS, hydra_search
from textattack_hydra.evolution.population import Population
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.substitutes.priors import guess_effects, load_priors


def paper(problem: TextProblem, rng: Random, generations: int = GENERATIONS) -> SearchResult:
    """Algorithm 1."""
    return _evolve(problem, lambda population: hydra_search(problem, population, rng, generations))


def fast_at(effort: str) -> Algorithm:
    if effort not in EFFORTS:
        raise SetupError(f"The effort is one of {', '.join(EFFORTS)}, not {effort!r}.")
    load_priors()  # a missing download is an error now, not in mid-run
    return partial(_fast, effort=EFFORTS[effort])


def _fast(problem: TextProblem, rng: Random, effort: Effort) -> SearchResult:
    positions = np.repeat(np.arange(len(problem.sizes)), problem.sizes)
    choices = np.concatenate([np.arange(1, size + 1) for size in problem.sizes])
    prior = Prior(positions, choices, *guess_effects(problem.example.text, problem.slots))
    return _evolve(problem, lambda population: fast_search(problem, population, rng, prior, effort))


def _evolve(problem: TextProblem, search: Callable[[Population], Stop]) -> SearchResult:
    population = Population(problem)
    try:
        stop = search(population)
    except SearchOver as over:
        stop = over.stop
    return problem.result(stop, population.best.solution, population.members)
