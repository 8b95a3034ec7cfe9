"""The searches as TextAttack SearchMethods."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from textattack.search_methods import SearchMethod
from textattack.shared.validators import transformation_consists_of_word_swaps
from textattack.transformations import Transformation

from textattack_hydra.defaults import FEW_SUBSTITUTES, MAX_MODIFICATION_RATE
from textattack_hydra.edits import FrontMember
from textattack_hydra.errors import FewSubstitutesWarning, SetupError
from textattack_hydra.evolution.hydra import GENERATIONS, hydra_search
from textattack_hydra.evolution.population import Member, Population
from textattack_hydra.evolution.solutions import Solution, count
from textattack_hydra.plugin.candidates import Candidates
from textattack_hydra.plugin.examples import example_random
from textattack_hydra.plugin.goals import DecisionBasedGoal, Goal, ScoreBasedGoal
from textattack_hydra.plugin.problem import TextProblem
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.substitutes.similarity import CosineSimilarity, Similarity
from textattack_hydra.victims.gate import SearchOver

FEW_WORDS = 5


class Finding(NamedTuple):
    solution: Solution | None
    stop_reason: str
    front: Sequence[Member] = ()


class SolutionSearch(SearchMethod):
    """Runs a search over integer vectors on one example, and turns what it finds into a result."""

    is_black_box = True
    goals: tuple[type[Goal], ...] = (ScoreBasedGoal, DecisionBasedGoal)
    patience = math.inf  # proposals in a row that may be repeats

    def __init__(
        self,
        similarity: str | Similarity = "minilm",
        max_modification_rate: float = MAX_MODIFICATION_RATE,
        seed: int | None = None,
        field: int | str = -1,
    ) -> None:
        if not 0 < max_modification_rate <= 1:
            raise SetupError(f"The modification rate is a share in (0, 1], not {max_modification_rate}.")
        self.similarity = similarity if callable(similarity) else CosineSimilarity(str(similarity))
        self.max_modification_rate, self.seed, self.field = max_modification_rate, seed, field

    @abstractmethod
    def search(self, problem: TextProblem, rng: Random) -> Finding:
        """May be ended by SearchOver, and then the smallest success that it asked about is its answer."""

    def perform_search(self, initial_result: GoalResult) -> GoalResult:
        goal, example = self.goal_function, initial_result.attacked_text
        if not isinstance(goal, self.goals):
            raise SetupError(
                f"{type(self).__name__} needs {' or '.join(kind.__name__ for kind in self.goals)} "
                f"(--goal-function score-based or decision-based), not {type(goal).__name__}."
            )
        attack = self.get_transformations.__self__  # TextAttack hands a search only the attack's methods
        candidates = Candidates(attack, example, self.field, goal.victim)
        if candidates.words >= FEW_WORDS and len(candidates.slots) < FEW_SUBSTITUTES * candidates.words:
            warnings.warn(
                "Few words of a text have substitutes, so failing on it says little about the model. "
                "For a language other than English, give a table as `substitutes`.",
                FewSubstitutesWarning,
                stacklevel=1,
            )
        problem = TextProblem(candidates, goal, self.similarity, self.max_modification_rate, self.patience)
        finding = Finding(None, "no substitutes")
        if problem.sizes:
            try:
                finding = self.search(problem, example_random(self.seed, example, "search"))
            except SearchOver as over:
                finding = Finding(None, str(over))
        goal.check_answers()
        return _conclude(problem, finding)

    def check_transformation_compatibility(self, transformation: Transformation) -> bool:
        return bool(transformation_consists_of_word_swaps(transformation))

    def extra_repr_keys(self) -> list[str]:
        return ["similarity", "max_modification_rate", "seed", "field"]


def _conclude(problem: TextProblem, finding: Finding) -> GoalResult:
    goal, candidates = problem.goal, problem.candidates
    solution = finding.solution if problem.succeeds(finding.solution) else problem.smallest_success
    reason = finding.stop_reason
    if solution and problem.succeeds(solution) and (verdict := problem.verdicts[solution]):
        result = goal.result(candidates.attacked_text(solution), verdict)
        result.edits = candidates.edits(solution)
        # A rough or unsteady victim may have denied a smaller flip that the exact one gives.
        if reason == "proven minimal" and goal.victim.rechecks and count(solution) > 1:
            reason = "converged"
        result.stop_reason, result.proven_minimal = reason, count(solution) == 1 or reason == "proven minimal"
    else:
        result = goal.failure(reason, solution is not None)
    result.field, result.progress = candidates.field, problem.progress
    result.pareto_front = [
        FrontMember(
            edits=candidates.edits(member.solution),
            score=member.outcome.f1 if isinstance(goal, ScoreBasedGoal) else None,
            success=member.outcome.success,
        )
        for member in finding.front
    ]
    return result


class ParetoSearch(SolutionSearch):
    """A search that evolves the paper's population."""

    @abstractmethod
    def evolve(self, problem: TextProblem, population: Population, rng: Random) -> str:
        """Return the reason for stopping."""

    def search(self, problem: TextProblem, rng: Random) -> Finding:
        population = Population(problem)
        try:
            reason = self.evolve(problem, population, rng)
        except SearchOver as over:
            reason = str(over)
        return Finding(population.best.solution, reason, population.members)


class HydraTextSearch(ParetoSearch):
    """Algorithm 1 of the HydraText paper."""

    def __init__(self, *args: Any, generations: int = GENERATIONS, **options: Any) -> None:
        super().__init__(*args, **options)
        self.generations = generations

    def evolve(self, problem: TextProblem, population: Population, rng: Random) -> str:
        return hydra_search(problem, population, rng, self.generations)

    def extra_repr_keys(self) -> list[str]:
        return ["generations", *super().extra_repr_keys()]
