"""Local search (Liu, Lu, Chen and Tang 2022), score-based."""

from itertools import islice
from random import Random

from textattack_hydra.baselines.flips import PATIENCE, surest_flip
from textattack_hydra.evolution.solutions import neighbours, original
from textattack_hydra.plugin.goals import ScoreBasedGoal
from textattack_hydra.plugin.problem import TextProblem
from textattack_hydra.plugin.search import Finding, SolutionSearch

MINIMUM_GAIN = 1e-10
CHUNK = 512  # a long text's whole neighbourhood would not fit in memory


class LocalSearch(SolutionSearch):
    """Scores every text one insertion, exchange or deletion away, and steps to the best."""

    goals = (ScoreBasedGoal,)
    patience = PATIENCE

    def search(self, problem: TextProblem, rng: Random) -> Finding:
        current, score = original(problem.sizes), problem.goal.original.outcome.f1
        while True:
            best, best_score = current, score
            sweep = neighbours(current, problem.sizes)
            while chunk := list(islice(sweep, CHUNK)):
                for solution, outcome in zip(chunk, problem.evaluate(chunk), strict=True):
                    if outcome and outcome.f1 > best_score:
                        best, best_score = solution, outcome.f1
            if problem.smallest_success or best_score - score <= MINIMUM_GAIN:
                return Finding(surest_flip(problem), "converged")
            current, score = best, best_score
