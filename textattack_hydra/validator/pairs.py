"""Rating any attack's output, given only the texts."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.word_diff import word_diff
from textattack_hydra.validator.cases import PASS_MARK, Case
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.network import Network, Signals, load_network
from textattack_hydra.validator.rules import ruled_chance
from textattack_hydra.validator.signals.combined import all_signals
from textattack_hydra.validator.signals.gist import gist_signals
from textattack_hydra.validator.swaps import Swap, swaps_of

Text = str | tuple[str, str]
ITEMS_AT_ONCE = 64


class Difference(NamedTuple):
    """What an attack did to one item."""

    words: int
    ruled: list[float]  # the chances of the edits that a rule decides
    swaps: list[Swap]  # the other edits

    @classmethod
    def between(cls, original: Text, edited: Text) -> Difference:
        before, after = _fields(original), _fields(edited)
        if len(before) != len(after):
            raise SetupError(f"A pair cannot be compared with one text: {original!r:.80}, {edited!r:.80}.")
        contexts = before[::-1] if len(before) == 2 else (None,)
        swaps = []
        for old, new, context in zip(before, after, contexts, strict=True):
            edits = word_diff(old, new)
            swaps += swaps_of(Case(old, edits, context))
        ruled = [ruled_chance(swap) for swap in swaps]
        return cls(
            sum(len(text.split()) for text in before),
            [chance for chance in ruled if chance is not None],
            [swap for swap, chance in zip(swaps, ruled, strict=True) if chance is None],
        )

    def gist_signals(self, signals: Mapping[Swap, Signals]) -> Signals:
        return gist_signals(self.words, self.swaps, [signals[swap] for swap in self.swaps])

    def validity(self, signals: Mapping[Swap, Signals], gist: Network) -> float:
        """The edits alone decide what passes. Texts that fail are ordered by how much meaning they keep."""
        by_rules = math.prod(self.ruled, start=1.0)
        if not self.swaps:
            return by_rules
        all_good = math.prod(load_network("edit").chances([signals[swap] for swap in self.swaps]))
        (kept,) = gist.chances([self.gist_signals(signals)])
        ceiling = PASS_MARK if by_rules >= PASS_MARK else PASS_MARK / 2  # the gist misses a lost negation
        return max(by_rules * all_good, ceiling * kept)


def validity(originals: Sequence[Text], edited: Sequence[Text], device: str = "cpu") -> list[float]:
    """For each edited text, roughly the chance that a reader takes it to say what its original does.

    0.5 passes. An item is a string, or a tuple of two strings for a pair.
    """
    if isinstance(originals, str) or isinstance(edited, str):
        raise SetupError("validity takes two lists of texts, as in validity([original], [edited]).")
    if len(originals) != len(edited):
        raise SetupError(f"validity got {len(originals)} originals and {len(edited)} edited texts.")
    differences = [Difference.between(*texts) for texts in zip(originals, edited, strict=True)]
    ratings = []
    for start in range(0, len(differences), ITEMS_AT_ONCE):
        batch = differences[start : start + ITEMS_AT_ONCE]
        signals = all_signals([swap for item in batch for swap in item.swaps], Domain(), device)
        ratings += [item.validity(signals, load_network("gist")) for item in batch]
    return ratings


def _fields(item: Text) -> tuple[str, ...]:
    if isinstance(item, str):
        return (item,)
    if isinstance(item, tuple | list) and len(item) == 2 and all(isinstance(text, str) for text in item):
        return tuple(item)
    raise SetupError(f"Each item must be a string, or a tuple of two strings, not {item!r:.80}.")
