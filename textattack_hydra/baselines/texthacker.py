"""TextHacker (Yu et al. 2022) as a TextAttack SearchMethod."""

from textattack_hydra.baselines.published.texthacker import texthacker
from textattack_hydra.plugin.search import SolutionSearch


class TextHacker(SolutionSearch):
    algorithm = staticmethod(texthacker)
