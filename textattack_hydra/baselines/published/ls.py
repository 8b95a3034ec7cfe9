"""Local search (Liu, Lu, Chen and Tang 2022), score-based."""

from itertools import islice
from random import Random

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.baselines.published.flips import patient, surest_flip
from textattack_hydra.evolution.solutions import neighbours, original
from textattack_hydra.stops import Stop

MINIMUM_GAIN = 1e-10
CHUNK = 512  # a long text's whole neighbourhood would not fit in memory


@patient
def local_search(problem: TextProblem, rng: Random) -> SearchResult:
    """Scores every text one insertion, exchange or deletion away, and steps to the best."""
    current, score = original(problem.sizes), problem.referee.original.outcome.f1
    while True:
        best, best_score = current, score
        sweep = neighbours(current, problem.sizes)
        while chunk := list(islice(sweep, CHUNK)):
            for solution, outcome in zip(chunk, problem.evaluate(chunk), strict=True):
                if outcome and outcome.f1 > best_score:
                    best, best_score = solution, outcome.f1
        if problem.referee.flips or best_score - score <= MINIMUM_GAIN:
            return problem.result(Stop.CONVERGED, surest_flip(problem))
        current, score = best, best_score
