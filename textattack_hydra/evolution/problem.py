"""All that a search knows of the text and the victim."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from textattack_hydra.evolution.solutions import Solution


class Outcome(NamedTuple):
    success: bool
    f1: float
    # Log-odds of the wanted answer against its closest rival. None when only labels are known.
    margin: float | None = None


class Problem(Protocol):
    """Either method may raise to end the search, so a search keeps its findings in the population."""

    @property
    def sizes(self) -> Sequence[int]:
        """How many substitutes each position has."""

    @property
    def cap(self) -> int:
        """The most substitutions that a reported success may have."""

    def evaluate(self, solutions: Sequence[Solution]) -> list[Outcome | None]:
        """Ask the victim, or remember its answer. None where a constraint refuses the solution."""

    def similarity(self, solutions: Sequence[Solution]) -> list[float]:
        """How much each solution is like the original (eq. 7), computed once."""
