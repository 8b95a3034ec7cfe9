"""TextAttack's own searches on the shared substitutes, with the parameters of HydraText's authors."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from random import Random
from typing import Any

import numpy as np
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.search_methods import (
    AlzantotGeneticAlgorithm,
    GreedyWordSwapWIR,
    ParticleSwarmOptimization,
    PopulationMember,
)

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.baselines.bridge import Bridge, Text
from textattack_hydra.baselines.published.flips import most_similar_flip, patient, surest_flip
from textattack_hydra.evolution.solutions import count
from textattack_hydra.plugin.goals import ScoreBasedGoal
from textattack_hydra.plugin.search import SolutionSearch
from textattack_hydra.stops import Stop

POPULATION = 60
GENERATIONS = 20
TEMPERATURE = 0.3
MOST_WEIGHT = 10  # PSO draws a position by its number of substitutes, up to this


# TextAttack's searches keep state, so each example gets a new one.
@patient
def textfooler(problem: TextProblem, rng: Random) -> SearchResult:
    """Greedy, in the order of what deleting each word does (Jin et al. 2020)."""
    Bridge(problem, rng).run(GreedyWordSwapWIR("delete"))
    return problem.result(Stop.CONVERGED, most_similar_flip(problem))


@patient
def pwws(problem: TextProblem, rng: Random) -> SearchResult:
    """Greedy, in the order of each word's saliency times its best substitute's gain (Ren et al. 2019)."""
    bridge, search = _FirstChoices(problem, rng), GreedyWordSwapWIR("weighted-saliency")
    bridge.run(search)
    if not surest_flip(problem):
        bridge.chooses_afresh = True
        bridge.run(search)
    return problem.result(Stop.CONVERGED, surest_flip(problem))


@patient
def pso(problem: TextProblem, rng: Random) -> SearchResult:
    """Particle swarm optimisation (Zang et al. 2020)."""
    Bridge(problem, rng).run(_Swarm(problem.referee.words, problem.sizes))
    return _population_result(problem)


@patient
def ga(problem: TextProblem, rng: Random) -> SearchResult:
    """A genetic algorithm (Alzantot et al. 2018)."""
    Bridge(problem, rng).run(_Genetic())
    return _population_result(problem)


def _population_result(problem: TextProblem) -> SearchResult:
    flip = surest_flip(problem)
    return problem.result(Stop.CONVERGED if flip else Stop.GENERATIONS, flip)


class TextFooler(SolutionSearch):
    goals, algorithm = (ScoreBasedGoal,), staticmethod(textfooler)


class PWWS(SolutionSearch):
    goals, algorithm = (ScoreBasedGoal,), staticmethod(pwws)


class PSO(SolutionSearch):
    goals, algorithm = (ScoreBasedGoal,), staticmethod(pso)


class GA(SolutionSearch):
    goals, algorithm = (ScoreBasedGoal,), staticmethod(ga)


class _FirstChoices(Bridge):
    """Each position keeps the substitute that was best in the original text, as in the published PWWS.

    TextAttack chooses afresh after every edit, which costs more and breaks a few more texts.
    """

    chooses_afresh = False

    def get_transformations(
        self, text: Text, original_text: Text, indices_to_modify: Iterable[int] | None = None
    ) -> list[Text]:
        found = super().get_transformations(text, original_text, indices_to_modify)
        if self.chooses_afresh or text is original_text:
            return found
        alone = super().get_transformations(original_text, original_text, indices_to_modify)
        first = max(alone, key=attrgetter("score"), default=original_text)
        wanted = tuple(map(max, text.words, first.words, strict=True))
        return [each for each in found if each.words == wanted]


class _Swarm(ParticleSwarmOptimization):
    def __init__(self, words: int, sizes: Sequence[int]) -> None:
        super().__init__(POPULATION, GENERATIONS)
        self._words, self._weights = words, np.minimum(sizes, MOST_WEIGHT)

    def _turn(self, elite: PopulationMember, particle: PopulationMember, *rest: Any) -> PopulationMember:
        """TextAttack moves the elite towards the particle, so a high velocity keeps the two apart."""
        return super()._turn(particle, elite, *rest)

    def _compute_change_ratio(self, particle: PopulationMember, *_: Any) -> float:
        """Over all the words, not only the editable ones that the bridge shows."""
        return count(particle.words) / self._words

    def _initialize_population(self, start: Text, size: int) -> list[PopulationMember]:
        population: list[PopulationMember] = []
        while len(population) < size and not self._search_over:
            population.append(PopulationMember(start, start))
            self._perturb(population[-1], start)
        return population

    def _perturb(self, particle: PopulationMember, start: Text) -> None:
        """The best substitute at one position. TextAttack asks about every position, and then draws one."""
        position = np.flatnonzero(_draw_one(self._weights * np.equal(particle.words, 0)))
        tried, _ = self.get_goal_results(self.get_transformations(particle.result, start, position))
        particle.attacked_text = particle.result = max([particle.result, *tried], key=attrgetter("score"))
        self._search_over = particle.result.goal_status == Status.SUCCEEDED


class _Genetic(AlzantotGeneticAlgorithm):
    def __init__(self) -> None:
        # TextAttack picks parents by exp(-score / temp), which favours the worse. The sign undoes that.
        super().__init__(POPULATION, GENERATIONS, temp=-TEMPERATURE)

    def _get_word_select_prob_weights(self, member: PopulationMember) -> np.ndarray:
        """A mutation tries one position. TextAttack goes on to the others until one gains."""
        return _draw_one(super()._get_word_select_prob_weights(member))


def _draw_one(weights: np.ndarray) -> np.ndarray:
    """1 at a position drawn by weight, if any has weight, and 0 elsewhere."""
    return np.random.multinomial(1, weights / weights.sum()) if weights.any() else weights
