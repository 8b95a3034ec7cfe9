"""How much of a whole text's meaning its edits keep, for a reader who forgives their grammar."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from rapidfuzz.distance import Prefix

from textattack_hydra.substitutes.english.inflection import TAGS
from textattack_hydra.substitutes.english.judged import judged_synonyms
from textattack_hydra.substitutes.english.lexicon import load_table
from textattack_hydra.substitutes.english.neighbours import Closeness, neighbours
from textattack_hydra.validator.network import Signals, load_network
from textattack_hydra.validator.swaps import Swap

AVERAGED = ("sense_kept", "piece_cosine", "spelt_alike", "substitute_expected_for_word", "is_wordnet_synonym")
SHARED_STEM = 5  # letters
_SAME_WORD = Closeness(20, 14, 18)  # about that of the closest synonyms


def gist_signals(words: int, swaps: Sequence[Swap], described: Sequence[Signals]) -> dict[str, float]:
    """From the length of the text, and at least one swap with its signals."""
    rows = [
        {name: signals[name] for name in AVERAGED} | _kinship(swap.word.lower(), swap.substitute.lower())
        for swap, signals in zip(swaps, described, strict=True)
    ]
    means = {name: fmean(row[name] for row in rows) for name in rows[0]}
    good = fmean(load_network("edit").chances(described))
    return means | {"good_edits": good, "edits": math.log(len(swaps)), "words": math.log1p(words)}


@lru_cache(maxsize=2**12)
def _kinship(old: str, new: str) -> dict[str, float]:
    """How close two words are, whatever their inflections and parts of speech."""
    olds, news = _lemmas(old), _lemmas(new)
    if olds & news or Prefix.similarity(old, new) >= SHARED_STEM:
        return {"same_word": 1, "judged_synonym": 1, **_SAME_WORD._asdict()}
    pairs = [pair for first in olds for second in news for pair in ((first, second), (second, first))]
    readings = [(first, tags[0], second) for first, second in pairs for tags in TAGS.values()]
    found = [neighbours(first, tag).get(second, Closeness(0, 0, 0)) for first, tag, second in readings]
    return {
        "same_word": 0,
        "judged_synonym": any(
            second in (judged_synonyms(first, tag) or ()) for first, tag, second in readings
        ),
        **Closeness(*map(max, zip(*found, strict=True)))._asdict(),
    }


def _lemmas(form: str) -> set[str]:
    return {form, *load_table("lemmas").get(form, "").split()[1::2]}
