"""GADe (Maheshwary, Maheshwary and Pudi 2021) as a TextAttack SearchMethod."""

from textattack_hydra.baselines.published.gade import gade
from textattack_hydra.plugin.search import SolutionSearch


class GADe(SolutionSearch):
    algorithm = staticmethod(gade)
