"""All that a search knows of the text and the victim."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from textattack_hydra.evolution.solutions import Solution


class Outcome(NamedTuple):
    success: bool
    f1: float
    # Log-odds of each answer that would be a success against what stands in its way. Empty with labels alone.
    margins: tuple[float, ...] = ()
    refused: bool = False  # it flips the victim, but a reader would not accept it


class Problem(Protocol):
    """Either method may raise to end the search, so a search keeps its findings in the population."""

    @property
    def sizes(self) -> Sequence[int]:
        """How many substitutes each position has."""

    @property
    def cap(self) -> int:
        """The most substitutions that a reported success may have."""

    @property
    def banned(self) -> Collection[tuple[int, int]]:
        """The positions and choices that a refused flip has shown to be unacceptable."""

    def allows(self, solution: Solution) -> bool:
        """Whether the constraints let the victim be asked about it."""

    def evaluate(self, solutions: Sequence[Solution]) -> list[Outcome | None]:
        """Ask the victim, or remember its answer. None where a constraint refuses the solution."""

    def similarity(self, solutions: Sequence[Solution]) -> list[float]:
        """How much each solution is like the original (eq. 7), computed once."""
