"""HydraText's two searches, each of which evolves the paper's population."""

import math
from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import Algorithm, TextProblem
from textattack_hydra.edits import FORMS, LOOKALIKES, PADDING, SYNONYMS, TYPOS
from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.belief import Prior
from textattack_hydra.evolution.fast import EFFORTS, Effort, Hearsay, fast_search
from textattack_hydra.evolution.hydra import GENERATIONS, hydra_search
from textattack_hydra.evolution.population import Population
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.substitutes.priors import guess_effects, load_priors

MIXED = "mixed"
# The most queries to wait for a smaller flip: so many, and so many more for each place. The slips of one word
# do much the same, most forms do nothing, and a mixed search starts from all that the others were told.
WAITS = {TYPOS: (3, 2), FORMS: (0, 0.6), LOOKALIKES: (4, 2), PADDING: (30, 0), MIXED: (4, 0)}
LONGER_WITH_LABELS = 3
LEAST_ODDS_OF_A_TYPO = -1.75  # in standard deviations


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
    kinds = [problem.referee.kinds.get(span, SYNONYMS) for spans in problem.choices for span in spans]
    prior = Prior(positions, choices, *guess_effects(problem.example.text, problem.slots, kinds=kinds))
    known, quotas, _ = problem.company
    if quotas:
        prior = prior._replace(kinds=np.array(kinds), quotas=np.array([quotas[kind] for kind in kinds]))
    margins = problem.referee.original.outcome.margins
    hearsay = Hearsay(
        [(solution, outcome) for spans, outcome in known.items() if (solution := problem.solution(spans))],
        any(outcome.margins != margins and not outcome.success for outcome in known.values()),
    )
    if quotas or kinds[0] != SYNONYMS:
        effort = _effort_for(MIXED if quotas else kinds[0], effort, len(problem.sizes), bool(margins))
    return _evolve(problem, lambda population: fast_search(problem, population, rng, prior, effort, hearsay))


def _effort_for(kind: str, effort: Effort, places: int, has_scores: bool) -> Effort:
    least, a_place = WAITS[kind]
    wait = effort.patience * (least + a_place * places) * (1 if has_scores else LONGER_WITH_LABELS)
    effort = effort._replace(longest_wait=wait, polish=0)  # one slip or passage is as good as another
    if kind != TYPOS:
        return effort
    return effort._replace(least_odds=LEAST_ODDS_OF_A_TYPO * math.sqrt(effort.patience), tests_groups=False)


def _evolve(problem: TextProblem, search: Callable[[Population], Stop]) -> SearchResult:
    population = Population(problem)
    try:
        stop = search(population)
    except SearchOver as over:
        stop = over.stop
    return problem.result(stop, population.best.solution, population.members)
