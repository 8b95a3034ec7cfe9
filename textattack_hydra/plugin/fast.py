"""The fast search as a TextAttack SearchMethod."""

from random import Random
from typing import Any

import numpy as np

from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.belief import Prior
from textattack_hydra.evolution.fast import EFFORTS, fast_search
from textattack_hydra.evolution.population import Population
from textattack_hydra.plugin.problem import TextProblem
from textattack_hydra.plugin.search import ParetoSearch
from textattack_hydra.substitutes.priors import guess_effects, load_priors


class FastSearch(ParetoSearch):
    """HydraText's objectives and moves, chosen by what the victim's answers have shown."""

    def __init__(self, *args: Any, effort: str = "medium", **options: Any) -> None:
        super().__init__(*args, **options)
        if effort not in EFFORTS:
            raise SetupError(f"The effort is one of {', '.join(EFFORTS)}, not {effort!r}.")
        self.effort = effort
        load_priors()  # a missing download is an error now, not in mid-run

    def evolve(self, problem: TextProblem, population: Population, rng: Random) -> str:
        positions = np.repeat(np.arange(len(problem.sizes)), problem.sizes)
        choices = np.concatenate([np.arange(1, size + 1) for size in problem.sizes])
        prior = Prior(positions, choices, *guess_effects(problem.candidates.text, problem.candidates.slots))
        return fast_search(problem, population, rng, prior, EFFORTS[self.effort])

    def extra_repr_keys(self) -> list[str]:
        return ["effort", *super().extra_repr_keys()]
