"""Edits that need no model: those that never pass, slips of the keyboard, and whatever is not a swap."""

import re

from rapidfuzz.distance import OSA
from textblob.en import lexicon as brill_lexicon

from textattack_hydra.substitutes.english.function_words import NEGATIONS, NUMBERS
from textattack_hydra.substitutes.english.lexicon import load_table
from textattack_hydra.substitutes.verbatim import is_verbatim
from textattack_hydra.validator.swaps import Swap

# These chances are set by judgement, not fitted.
NEVER, NEW_CONTENT, SMALL_SLIP, HARMLESS = 0.01, 0.1, 0.7, 0.95
_DISPENSABLE = frozenset({"a", "an", "the", "that", "just", "really", "actually", "please"})
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_MARKS = re.compile(r"(?<!\d)\W(?!\d)|\W(?!\w)|\s")  # but not those of 1.5 or -2


def ruled_chance(swap: Swap) -> float | None:
    """The chance that a rule gives the edit, or None if it is for the fitted rating to judge."""
    if swap.word == swap.substitute:
        return 1.0
    if is_verbatim(swap.original, len(swap.before), len(swap.before) + len(swap.word)):
        return NEVER
    old, new = _WORD.findall(swap.word.lower()), _WORD.findall(swap.substitute.lower())
    if _MARKS.sub("", swap.word.lower()) == _MARKS.sub("", swap.substitute.lower()):
        return HARMLESS
    if len(old) == len(new) == 1 and _is_slip(old[0], new[0]):
        return HARMLESS if old[0][0] == new[0][0] and len(old[0]) > 3 else SMALL_SLIP
    if _logic(old) != _logic(new):
        return NEVER
    if len(old) != len(new) or len(old) != 1:
        return SMALL_SLIP if _DISPENSABLE.issuperset({*old} ^ {*new}) else NEW_CONTENT
    return None


def _is_slip(word: str, typed: str) -> bool:
    """One wrong, swapped, dropped or added letter, which makes no other word."""
    is_word = brill_lexicon.get(typed) is not None or typed in load_table("lemmas")
    return word.isalpha() and typed.isalpha() and not is_word and OSA.distance(word, typed) == 1


def _logic(words: list[str]) -> tuple[int, list[str]]:
    """The count of negations, and the numbers."""
    negations = sum(word in NEGATIONS or word.endswith(("n't", "n’t")) for word in words)
    return negations, [word for word in words if word in NUMBERS or any(map(str.isdigit, word))]
