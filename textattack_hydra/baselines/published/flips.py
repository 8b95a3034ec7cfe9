"""What the baselines share: their stopping rule, and the choice among the flips that they have seen."""

from functools import wraps
from random import Random

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import Algorithm, TextProblem
from textattack_hydra.evolution.solutions import Solution, count

# Repeats cost no query, so without this a search could circle for ever inside its budget.
PATIENCE = 1000


def patient(algorithm: Algorithm) -> Algorithm:
    @wraps(algorithm)
    def limited(problem: TextProblem, rng: Random) -> SearchResult:
        problem.patience = PATIENCE
        return algorithm(problem, rng)

    return limited


def flips(problem: TextProblem, solutions: list[Solution]) -> list[bool]:
    """Whether the victim flips on each, whatever the cap. A refused solution does not."""
    return [outcome is not None and outcome.success for outcome in problem.evaluate(solutions)]


def surest_flip(problem: TextProblem) -> Solution | None:
    """Of the smallest flips seen, the one with the widest margin."""
    margins = _smallest_flips(problem)
    return max(margins, key=margins.__getitem__, default=None)


def most_similar_flip(problem: TextProblem) -> Solution | None:
    """Of the smallest flips seen, the one most like the original."""
    smallest = list(_smallest_flips(problem))
    return by_similarity(problem, smallest)[0] if smallest else None


def by_similarity(problem: TextProblem, solutions: list[Solution]) -> list[Solution]:
    """The most similar first."""
    if len(solutions) < 2:
        return solutions
    similarities = dict(zip(solutions, problem.similarity(solutions), strict=True))
    return sorted(solutions, key=similarities.__getitem__, reverse=True)


def _smallest_flips(problem: TextProblem) -> dict[Solution, float]:
    size = len(problem.referee.smallest or ())
    return {
        solution: max(outcome.margins, default=0.0)
        for solution, outcome in problem.outcomes.items()
        if outcome and outcome.success and count(solution) == size
    }
