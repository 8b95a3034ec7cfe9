"""Solutions and the three moves between them (sections 3 and 3.2.1)."""

from collections.abc import Iterator, Sequence
from random import Random

# One integer a position: 0 keeps the word, and c picks its c-th substitute.
Solution = tuple[int, ...]


def original(sizes: Sequence[int]) -> Solution:
    return (0,) * len(sizes)


def count(solution: Solution) -> int:
    """The number of substituted words, which is minus f2 (eq. 4)."""
    return len(solution) - solution.count(0)


def count_up_to(edits: int, sizes: Sequence[int], enough: int) -> int:
    """How many solutions have at most so many edits. It stops counting once there are more than `enough`."""
    totals = [1] + [0] * edits  # of each size
    for substitutes in sizes:
        for size in range(edits, 0, -1):
            totals[size] += totals[size - 1] * substitutes
        if sum(totals) > enough:
            break
    return sum(totals)


def changed_positions(solution: Solution) -> list[int]:
    return [position for position, choice in enumerate(solution) if choice]


def assign(solution: Solution, position: int, choice: int) -> Solution:
    """Every move is this: an insertion from 0, a deletion to 0, or an exchange."""
    return (*solution[:position], choice, *solution[position + 1 :])


def neighbours(solution: Solution, sizes: Sequence[int]) -> Iterator[Solution]:
    """Every solution one move away."""
    for position, size in enumerate(sizes):
        for choice in range(size + 1):
            if choice != solution[position]:
                yield assign(solution, position, choice)


def mutate(parent: Solution, sizes: Sequence[int], rng: Random) -> list[Solution]:
    """A random insertion, deletion and exchange, in that order. An impossible move yields nothing."""
    offspring = []
    if free := [position for position, choice in enumerate(parent) if not choice and sizes[position]]:
        position = rng.choice(free)
        offspring.append(assign(parent, position, 1 + rng.randrange(sizes[position])))
    if changed := changed_positions(parent):
        offspring.append(assign(parent, rng.choice(changed), 0))
    if exchangeable := [position for position in changed if sizes[position] > 1]:
        position = rng.choice(exchangeable)
        choice = 1 + rng.randrange(sizes[position] - 1)
        offspring.append(assign(parent, position, choice + (choice >= parent[position])))
    return offspring
