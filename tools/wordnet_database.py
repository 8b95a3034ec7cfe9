"""Reads WordNet 3.0's database files, whose format is in the manual page wndb(5WN)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FILES = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}
_PART_OF_LETTER = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ", "r": "ADV"}
_PART_OF_DIGIT = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}


@dataclass(eq=False)
class Synset:
    part: str
    topic: int  # the number of its lexicographer file, as in lexnames(5WN)
    words: list[str]
    pointers: list[tuple[str, str, str]]  # symbol, part of speech, offset
    frames: set[int]  # for a verb, the kinds of sentence that it fits
    gloss: str


class WordNet:
    """Synsets, and how often each word has each of its senses."""

    def __init__(self, folder: Path) -> None:
        self.synsets: dict[tuple[str, str], Synset] = {}
        self.senses: dict[tuple[str, str], list[Synset]] = {}  # by lemma and part of speech, commonest first
        self.counts: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)  # by the sense's rank
        self._breadths: dict[Synset, int] = {}
        for part, name in FILES.items():
            for line in _entries(folder / f"data.{name}"):
                self.synsets[part, line[:8]] = _parse_synset(part, line)
            for lemma, _, count, *rest in map(str.split, _entries(folder / f"index.{name}")):
                self.senses[lemma, part] = [self.synsets[part, offset] for offset in rest[-int(count) :]]
        for key, number, count in map(str.split, _entries(folder / "cntlist.rev")):
            lemma, _, kind = key.partition("%")
            self.counts[lemma, _PART_OF_DIGIT[kind[0]]][int(number) - 1] += int(count)

    def related(self, synset: Synset, *symbols: str) -> list[Synset]:
        return [self.synsets[part, offset] for symbol, part, offset in synset.pointers if symbol in symbols]

    def breadth(self, synset: Synset) -> int:
        """How many kinds lie below a synset in the hierarchy."""
        if synset not in self._breadths:
            self._breadths[synset] = 0  # the verb hierarchy has a cycle
            self._breadths[synset] = sum(1 + self.breadth(kind) for kind in self.related(synset, "~"))
        return self._breadths[synset]

    def uses(self, lemma: str, part: str) -> dict[Synset, float]:
        """Each sense's count in WordNet's tagged corpus, smoothed so that unseen senses keep their order."""
        counts = self.counts[lemma, part]
        senses = self.senses.get((lemma, part), [])
        return {sense: counts[rank] + 1 / (rank + 1) for rank, sense in enumerate(senses)}

    def shares(self, lemma: str, part: str) -> dict[Synset, float]:
        """The share of a word's uses that each of its senses has."""
        uses = self.uses(lemma, part)
        total = sum(uses.values())
        return {sense: count / total for sense, count in uses.items()}


def licence(folder: Path) -> str:
    """The notice at the head of each database file."""
    with (folder / "data.adv").open() as lines:
        return "".join(line[2:].partition(" ")[2].strip() + "\n" for line in lines if line.startswith("  "))


def _entries(path: Path) -> Iterator[str]:
    with path.open() as lines:
        yield from (line for line in lines if not line.startswith("  "))


def _parse_synset(part: str, line: str) -> Synset:
    head, _, gloss = line.partition(" | ")
    fields = head.split()
    words_end = 4 + 2 * int(fields[3], 16)
    pointers = fields[words_end + 1 : words_end + 1 + 4 * int(fields[words_end])]
    return Synset(
        part,
        int(fields[1]),
        [re.sub(r"\(\w+\)$", "", word) for word in fields[4:words_end:2]],
        [
            (pointers[i], _PART_OF_LETTER[pointers[i + 2]], pointers[i + 1])
            for i in range(0, len(pointers), 4)
        ],
        {int(frame) for frame in fields[words_end + len(pointers) + 3 :: 3]},
        gloss.strip(),
    )
