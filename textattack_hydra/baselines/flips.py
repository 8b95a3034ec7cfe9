"""What the baselines share: their stopping rule, and the choice among the flips that they have seen."""

from textattack_hydra.evolution.solutions import Solution, count
from textattack_hydra.plugin.problem import TextProblem

# Repeats cost no query, so without this a search could circle for ever inside its budget.
PATIENCE = 1000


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
    size = count(problem.smallest_success or ())
    return {
        solution: max(verdict.outcome.margins, default=0.0)
        for solution, verdict in problem.verdicts.items()
        if verdict and verdict.outcome.success and count(solution) == size
    }
