"""GADe, also called HLBB (Maheshwary, Maheshwary and Pudi 2021), decision-based."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from random import Random

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.baselines.published.flips import (
    by_similarity,
    flips,
    most_similar_flip,
    patient,
)
from textattack_hydra.evolution.solutions import Solution, assign, changed_positions, count
from textattack_hydra.evolution.starts import random_starts
from textattack_hydra.stops import Stop

POPULATION = 30
GENERATIONS = 100
STALE_GENERATIONS = 15
MUTATIONS_PER_POSITION = 25


@patient
def gade(problem: TextProblem, rng: Random) -> SearchResult:
    """Finds any flip at random, undoes the edits that it can, then breeds more similar flips."""
    start = next((text for text in random_starts(problem.sizes, rng) if flips(problem, [text])[0]), None)
    if start is None:
        return problem.result(Stop.GENERATIONS, None)
    reason = _Evolution(problem, rng, _shrink(problem, start)).run()
    return problem.result(reason, most_similar_flip(problem))


def _shrink(problem: TextProblem, flip: Solution) -> Solution:
    while True:
        restored = {assign(flip, position, 0): position for position in changed_positions(flip)}
        still_flipped = list(compress(restored, flips(problem, list(restored))))
        if not still_flipped:
            return flip
        for solution in by_similarity(problem, still_flipped):
            smaller = assign(flip, restored[solution], 0)
            if not flips(problem, [smaller])[0]:
                break
            flip = smaller


class _Evolution:
    """Every member flips the victim."""

    def __init__(self, problem: TextProblem, rng: Random, start: Solution) -> None:
        self.problem, self.rng, self.start = problem, rng, start
        self.positions = changed_positions(start)
        self.mutations: Counter[int] = Counter()
        self.mutants: dict[tuple[Solution, int], Solution | None] = {}

    def run(self) -> Stop:
        """Return the reason for stopping."""
        if count(self.start) == 1:
            return Stop.CONVERGED
        population = [mutant for position in self.positions if (mutant := self._mutate(self.start, position))]
        if not population:
            return Stop.CONVERGED
        previous, stale = None, 0
        for _ in range(GENERATIONS):
            elite = min(reversed(population), key=count)
            previous, stale = elite, stale + 1 if elite == previous else 0
            if count(elite) == 1 or stale >= STALE_GENERATIONS:
                return Stop.CONVERGED
            children = self._promising(self._children(population), elite)
            flipped = list(compress(children, flips(self.problem, children)))
            population = [*self._survivors(flipped[: len(self.positions)]), elite]
        return Stop.GENERATIONS

    def _children(self, population: list[Solution]) -> Iterator[Solution]:
        weights = [math.exp(similarity) for similarity in self.problem.similarity(population)]
        for _ in range(POPULATION - 1):
            parents = self.rng.choices(population, weights, k=2)
            yield tuple(a if a == b or self.rng.random() < 0.5 else b for a, b in zip(*parents, strict=True))

    def _promising(self, children: Iterator[Solution], elite: Solution) -> list[Solution]:
        """A child with words that the elite lacks must have few of them, and be as similar as the elite."""
        novel = [
            (child, sum(a not in (0, b) for a, b in zip(child, elite, strict=True))) for child in children
        ]
        kept = [(child, words) for child, words in novel if words <= count(elite)]
        similar = set(self._as_similar([child for child, words in kept if words], elite))
        return [child for child, words in kept if not words or child in similar]

    def _survivors(self, children: list[Solution]) -> Iterator[Solution]:
        for child in children:
            position = self.rng.choice(self.positions)
            if not child[position]:
                yield child
            elif self.mutations[position] <= MUTATIONS_PER_POSITION and (
                mutant := self._mutate(child, position)
            ):
                self.mutations[position] += 1
                yield mutant

    def _mutate(self, flip: Solution, position: int) -> Solution | None:
        """Remembered, so that looking over the same options again does not count as repeats."""
        if (flip, position) not in self.mutants:
            options = self._options(flip, position)
            self.mutants[flip, position] = next((o for o in options if flips(self.problem, [o])[0]), None)
        return self.mutants[flip, position]

    def _options(self, flip: Solution, position: int) -> Iterator[Solution]:
        """In order of preference, so that the first to flip is the answer and the rest cost no query."""
        yield assign(flip, position, 0)
        choices = range(1, self.problem.sizes[position] + 1)
        exchanges = [assign(flip, position, choice) for choice in choices if choice != flip[position]]
        yield from by_similarity(self.problem, self._as_similar(exchanges, flip))

    def _as_similar(self, solutions: list[Solution], rival: Solution) -> list[Solution]:
        bar, *similarities = self.problem.similarity([rival, *solutions])
        return list(compress(solutions, [similarity >= bar for similarity in similarities]))
