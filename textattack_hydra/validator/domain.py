"""What the user's own file says about its words and classes."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from textattack_hydra.validator.swaps import Swap

MOST_ROWS, LONGEST_ROW = 10_000, 1000  # rows and characters that are counted
MOST_ENTRIES = 100_000
# A word's share of a class is drawn towards the class's own share, as if by this many rows.
PRIOR_ROWS = 4
_WORD = re.compile(r"[^\W\d_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")


def stems(text: str) -> list[str]:
    return list(map(_stem, _WORD.findall(text.lower())))


@lru_cache(maxsize=2**15)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


@dataclass(frozen=True)
class Domain:
    """How many rows have each class, word, pair of adjacent words, and word within a class."""

    rows: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    words_in_class: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str | None]]) -> Domain:
        """From (text, label or None). A long file is sampled evenly, and always in the same way."""
        sample = _sample(rows)
        words: Counter[str] = Counter()
        pairs: Counter[tuple[str, str]] = Counter()
        in_class: Counter[tuple[str, str]] = Counter()
        for text, label in sample:
            found = stems(text)
            distinct = dict.fromkeys(found).keys()
            words.update(distinct)
            pairs.update(dict.fromkeys(pairwise(found)).keys())
            if label is not None:
                in_class.update((word, label) for word in distinct)
        classes = Counter(label for _, label in sample if label is not None)
        return cls(len(sample), classes, _commonest(words), _commonest(pairs), _commonest(in_class))

    def signals(self, swap: Swap) -> dict[str, float]:
        """The edited row is taken to be one of the file's, so it is left out of its own word's counts."""
        old, new = " ".join(stems(swap.word)), " ".join(stems(swap.substitute))
        left, right = "".join(stems(swap.before)[-1:]), "".join(stems(swap.after)[:1])
        uses = max(0, self.words[old] - 1)
        old_pairs = max(1, self.pairs[left, old], self.pairs[old, right]) - 1
        label, other = swap.label, swap.flipped_to
        return {
            "domain_size": math.log1p(self.rows),
            "word_uses": math.log1p(uses),
            "word_is_jargon": math.log1p(100 * uses / (self.rows + 50)),
            "substitute_uses": math.log1p(self.words[new]),
            "word_is_bound": old_pairs / (uses + PRIOR_ROWS),
            "substitute_seen_beside": math.log1p(self.pairs[left, new]) + math.log1p(self.pairs[new, right]),
            "word_carries_class": self._leaning(old, label, own_rows=1),
            "substitute_carries_class": self._leaning(new, label),
            "substitute_carries_new_class": self._leaning(new, other),
            "word_is_typical": self._share(old, label, own_rows=1),
            "substitute_is_typical_of_new_class": max(0.0, self._share(new, other) - self._share(new, label)),
            "word_names_class": old in {*stems(label or "")} - {*stems(other or "")},
            "substitute_names_new_class": new in {*stems(other or "")} - {*stems(label or "")},
        }

    def _share(self, word: str, label: str | None, own_rows: int = 0) -> float:
        """Of the class's rows, those that have the word."""
        if label is None:
            return 0.0
        return max(0, self.words_in_class[word, label] - own_rows) / (self.classes[label] + PRIOR_ROWS)

    def _leaning(self, word: str, label: str | None, own_rows: int = 0) -> float:
        """From 0, for a word no commoner in the class than elsewhere, to 1 for one found only there."""
        if label is None or self.classes[label] in (0, self.rows):
            return 0.0
        prior = self.classes[label] / self.rows
        inside, total = (max(0, n - own_rows) for n in (self.words_in_class[word, label], self.words[word]))
        share = (inside + PRIOR_ROWS * prior) / (max(inside, total) + PRIOR_ROWS)
        return max(0.0, (share - prior) / (1 - prior))


def _sample(rows: Iterable[tuple[str, str | None]]) -> list[tuple[str, str | None]]:
    generator = random.Random(0)
    kept: list[tuple[str, str | None]] = []
    for seen, (text, label) in enumerate(rows):
        if seen < MOST_ROWS:
            kept.append((text[:LONGEST_ROW], label))
        elif (place := generator.randrange(seen + 1)) < MOST_ROWS:
            kept[place] = (text[:LONGEST_ROW], label)
    return kept


def _commonest[Key](counts: Counter[Key]) -> Counter[Key]:
    return Counter(dict(counts.most_common(MOST_ENTRIES)))
