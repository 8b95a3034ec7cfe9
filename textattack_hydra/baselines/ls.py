"""Local search (Liu, Lu, Chen and Tang 2022) as a TextAttack SearchMethod."""

from textattack_hydra.baselines.published.ls import local_search
from textattack_hydra.plugin.goals import ScoreBasedGoal
from textattack_hydra.plugin.search import SolutionSearch


class LocalSearch(SolutionSearch):
    goals = (ScoreBasedGoal,)
    algorithm = staticmethod(local_search)
