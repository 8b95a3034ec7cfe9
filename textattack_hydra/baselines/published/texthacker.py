"""TextHacker (Yu et al. 2022), decision-based."""

import math
from random import Random
from typing import NamedTuple

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.baselines.published.flips import flips, patient
from textattack_hydra.evolution.solutions import Solution, changed_positions, count
from textattack_hydra.stops import SearchOver, Stop

PROPOSALS = 2000
PROPOSALS_ON_PAIRS = 500
POPULATION = 4
WALK = 8
NEIGHBOURHOOD = 5
REWARD = 0.5


@patient
def texthacker(problem: TextProblem, rng: Random) -> SearchResult:
    """Local search and crossover from a random flip, guided by a table of the words that have mattered."""
    # Only SearchOver ends it, so its answer is the smallest flip seen, which is the fittest.
    hacker = _Hacker(problem, rng)
    population = hacker.first_population()
    while True:
        population = hacker.next_population(population)


class _Member(NamedTuple):
    solution: Solution
    flipped: bool

    def cost(self) -> float:
        return count(self.solution) if self.flipped else math.inf


class _Hacker:
    def __init__(self, problem: TextProblem, rng: Random) -> None:
        self.problem, self.rng = problem, rng
        self.weights = [[0.0] * (size + 1) for size in problem.sizes]
        self.proposals_left = PROPOSALS if len(problem.example.texts) == 1 else PROPOSALS_ON_PAIRS

    def first_population(self) -> list[_Member]:
        while not (latest := self._propose([self.rng.randint(0, n) for n in self.problem.sizes])).flipped:
            pass
        population = [latest]
        while len(population) < POPULATION:
            population.append(moved := self._move(latest))
            latest = moved if moved.flipped else latest
        return population

    def next_population(self, population: list[_Member]) -> list[_Member]:
        parents = self.rng.sample(population, len(population))
        children = [self._cross(*pair) for pair in zip(parents[::2], parents[1::2], strict=True)]
        return sorted(map(self._walk, population + children), key=_Member.cost)[:POPULATION]

    def _walk(self, member: _Member) -> _Member:
        best = member
        for _ in range(WALK):
            if (moved := self._move(member)).flipped:
                member, best = moved, min(best, moved, key=_Member.cost)
        return best

    def _move(self, member: _Member) -> _Member:
        """Restore or redraw a few edits, mostly those that have mattered least, and learn from the answer."""
        changed = changed_positions(member.solution)
        if not changed:
            return member
        draws = self.rng.randint(1, max(1, min(NEIGHBOURHOOD, len(changed)) - 1))
        idleness = [1.0001 - _logistic(sum(self.weights[position])) for position in changed]
        touched = dict.fromkeys(self.rng.choices(changed, idleness, k=draws))
        restoring = self.rng.random() < 0.5
        choices = list(member.solution)
        for position in touched:
            choices[position] = 0 if restoring else self._redraw(position)
        moved = self._propose(choices)
        reward = REWARD if moved.flipped else -REWARD
        for position in touched:
            self.weights[position][member.solution[position]] -= 2 * reward
            self.weights[position][choices[position]] += reward
        return moved

    def _redraw(self, position: int) -> int:
        row = self.weights[position]
        return self.rng.choices(range(len(row)), [_logistic(weight) + 0.01 for weight in row])[0]

    def _cross(self, first: _Member, second: _Member) -> _Member:
        columns = zip(self.weights, first.solution, second.solution, strict=True)
        return self._propose([a if a == b else self._inherit(row, (a, b)) for row, a, b in columns])

    def _inherit(self, row: list[float], options: tuple[int, int]) -> int:
        if not all(row[option] for option in options):
            return self.rng.choice(options)
        return self.rng.choices(options, [math.log(1.01 + _logistic(row[option])) for option in options])[0]

    def _propose(self, choices: list[int]) -> _Member:
        """As published, a repeat uses up a proposal too."""
        if not self.proposals_left:
            raise SearchOver(Stop.GENERATIONS)
        self.proposals_left -= 1
        solution = tuple(choices)
        member = _Member(solution, flips(self.problem, [solution])[0])
        if member.cost() == 1:
            raise SearchOver(Stop.CONVERGED)
        return member


def _logistic(weight: float) -> float:
    return (1 + math.tanh(weight / 2)) / 2  # cannot overflow
