"""TextAttack's own searches on the shared substitutes, with the HydraText paper's parameters."""

from random import Random
from typing import Any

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
from textattack_hydra.evolution.solutions import Solution, count
from textattack_hydra.plugin.goals import ScoreBasedGoal
from textattack_hydra.plugin.search import SolutionSearch
from textattack_hydra.stops import Stop

POPULATION = 60
GENERATIONS = 20
MAX_VELOCITY = 1.0
TEMPERATURE = 0.3
POSITIONS_AT_ONCE = 32


# TextAttack's searches keep state, so each example gets a new one.
@patient
def textfooler(problem: TextProblem, rng: Random) -> SearchResult:
    """Greedy, in the order of what deleting each word does (Jin et al. 2020)."""
    Bridge(problem, rng).run(GreedyWordSwapWIR("delete"))
    return problem.result(Stop.CONVERGED, most_similar_flip(problem))


@patient
def pwws(problem: TextProblem, rng: Random) -> SearchResult:
    """Greedy, in the order of each word's saliency times its best substitute's gain (Ren et al. 2019)."""
    Bridge(problem, rng).run(GreedyWordSwapWIR("weighted-saliency"))
    return problem.result(Stop.CONVERGED, surest_flip(problem))


@patient
def pso(problem: TextProblem, rng: Random) -> SearchResult:
    """Particle swarm optimisation (Zang et al. 2020)."""
    Bridge(problem, rng).run(_Swarm(problem.referee.words))
    return _population_result(problem)


@patient
def ga(problem: TextProblem, rng: Random) -> SearchResult:
    """A genetic algorithm (Alzantot et al. 2018)."""
    # TextAttack picks parents by exp(-score / temp), which favours the worse. The sign undoes that.
    Bridge(problem, rng).run(AlzantotGeneticAlgorithm(POPULATION, GENERATIONS, temp=-TEMPERATURE))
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


class _Swarm(ParticleSwarmOptimization):
    def __init__(self, words: int) -> None:
        super().__init__(POPULATION, GENERATIONS)
        self.v_max = MAX_VELOCITY
        self._words = words
        self._scans: dict[Solution, Any] = {}

    def _turn(self, elite: PopulationMember, particle: PopulationMember, *rest: Any) -> PopulationMember:
        """TextAttack moves the elite towards the particle, so a high velocity keeps the two apart."""
        return super()._turn(particle, elite, *rest)

    def _compute_change_ratio(self, particle: PopulationMember, *_: Any) -> float:
        """Over all the words, not only the editable ones that the bridge shows."""
        return count(particle.words) / self._words

    def _get_best_neighbors(self, current: Text, start: Text) -> Any:
        """Once for each text, and asked in full batches rather than a position at a time."""
        if current.words not in self._scans:
            positions = range(current.num_words)
            for first in positions[::POSITIONS_AT_ONCE]:
                some = positions[first : first + POSITIONS_AT_ONCE]
                self.get_goal_results(self.get_transformations(current, start, some))
            self._scans[current.words] = super()._get_best_neighbors(current, start)
        return self._scans[current.words]
