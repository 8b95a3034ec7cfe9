"""The random texts among which a decision-based search looks for its first flip."""

from collections.abc import Iterator, Sequence
from random import Random

from textattack_hydra.evolution.solutions import Solution

FULL_DRAWS = 2500


def random_starts(sizes: Sequence[int], rng: Random) -> Iterator[Solution]:
    """Random substitutes at 1, 2, 3... positions, and then texts that are drawn whole.

    Those may keep a word: with few substitutes a word, a flip often needs some of the original ones.
    """
    order = rng.sample([position for position, size in enumerate(sizes) if size], sum(map(bool, sizes)))
    for edits in range(1, len(order) + 1):
        choices = {position: rng.randint(1, sizes[position]) for position in order[:edits]}
        yield tuple(choices.get(position, 0) for position in range(len(sizes)))
    for _ in range(FULL_DRAWS):
        yield tuple([rng.randint(0, size) for size in sizes])
