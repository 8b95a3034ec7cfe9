"""The baselines by name, each with its mode."""

from textattack_hydra.baselines.gade import GADe
from textattack_hydra.baselines.ls import LocalSearch
from textattack_hydra.baselines.stock import GA, PSO, PWWS, TextFooler
from textattack_hydra.baselines.texthacker import TextHacker
from textattack_hydra.plugin.search import SolutionSearch

BASELINES: dict[str, tuple[type[SolutionSearch], str]] = {
    "textfooler": (TextFooler, "score"),
    "pwws": (PWWS, "score"),
    "pso": (PSO, "score"),
    "ga": (GA, "score"),
    "ls": (LocalSearch, "score"),
    "gade": (GADe, "decision"),
    "texthacker": (TextHacker, "decision"),
}
