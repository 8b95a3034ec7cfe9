"""The wider lexicon that the contextual source chooses from, made by `tools/build_neighbours.py`."""

from functools import lru_cache
from typing import NamedTuple

from textattack_hydra.substitutes.english.inflection import PART_OF_SPEECH, inflect_like
from textattack_hydra.substitutes.english.lexicon import load_table


class Closeness(NamedTuple):
    """How close two words are out of context, each measure from 0 to 20."""

    wordnet_link: int
    thesaurus_overlap: int
    cosine: int


@lru_cache(maxsize=2**12)
def neighbours(form: str, tag: str) -> dict[str, Closeness]:
    """The words that WordNet or the thesaurus relates to a lower-case word, inflected like it."""
    entry = load_table("lemmas").get(form, "").split()
    found: dict[str, Closeness] = {}
    for reading, lemma in zip(entry[::2], entry[1::2], strict=True):
        # Where an adjective is also a participle ("finished"), other participles fit its place.
        if reading == tag or (tag, reading) == ("JJ", "VBN"):
            line = load_table("neighbours")[f"{lemma} {PART_OF_SPEECH[reading]}"]
            for word, *measures in map(str.split, line.split("\t")):
                if inflected := inflect_like(word, form, lemma, reading):
                    found.setdefault(inflected, Closeness(*map(int, measures)))
    return found
