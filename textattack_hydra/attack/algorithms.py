"""HydraText's two searches, each of which evolves the paper's population."""

from collections.abc import Callable
from functools import partial
from random import Random

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.evolution.hydra import GENERATIONS, hydra_search
from textattack_hydra.evolution.population import Population
from textattack_hydra.stops import SearchOver, Stop

ORIGINAL, FLIP = STARTS = ("original", "flip")
# Labels say nothing until a text flips, so the paper's authors start from one there.
DEFAULT_STARTS = {"score": ORIGINAL, "decision": FLIP}


def paper(
    problem: TextProblem, rng: Random, generations: int = GENERATIONS, start: str | None = None
) -> SearchResult:
    """Algorithm 1."""
    from_flip = (start or DEFAULT_STARTS[problem.referee.criterion.mode]) == FLIP
    return evolve(problem, lambda population: hydra_search(problem, population, rng, generations, from_flip))


printed = partial(paper, start=ORIGINAL)


def evolve(
    problem: TextProblem, search: Callable[[Population], Stop], ranks_failures: bool = True
) -> SearchResult:
    population = Population(problem, ranks_failures)
    try:
        stop = search(population)
    except SearchOver as over:
        stop = over.stop
    return problem.result(stop, population.best.solution, population.members)
