"""Disguises that leave a word readable, as those who evade filters use them."""

from collections.abc import Iterable, Iterator
from functools import cache

import regex

from textattack_hydra.edits import LOOKALIKES, Span
from textattack_hydra.substitutes.editable import plain_words
from textattack_hydra.substitutes.kinds.source import SpanSource

ZERO_WIDTH_SPACE, WORD_JOINER = "\u200b", "\u2060"
SHORTEST_WITH_A_DIGIT, SPACED_LENGTHS = 3, range(3, 11)
_DIGITS = dict(zip("oOeEiIaAsS", "0033114455", strict=True))
# The letters of these alphabets that every font has, in the shape that Unicode lists them for.
_EVERYDAY = regex.compile("[A-Za-zΑ-ΩοА-ЯаеорсухЅІЈѕіј]")


class WordSwapLookalikes(SpanSource):
    """A letter of another alphabet, an invisible character, a digit for a letter, or spaced letters."""

    kind = LOOKALIKES

    def edits(self, text: str) -> Iterable[Span]:
        for word in plain_words(text):
            if not any(map(str.isdigit, word.text)):  # a code or a price has to stay usable
                yield from ((word.start, word.end, new) for new in _disguises(word.text))


def _disguises(word: str) -> Iterator[str]:
    letters = regex.findall(r"\X", word)  # each with its combining marks
    has_case = word.lower() != word.upper()  # the other scripts may join their letters, which a gap undoes
    if twins := [at for at, letter in enumerate(letters) if _twin(letter)]:
        yield _with(letters, twins[0], _twin(letters[twins[0]]))
    if middle := len(letters) // 2:
        yield _with(letters, middle, (ZERO_WIDTH_SPACE if has_case else WORD_JOINER) + letters[middle])
    digits = [at for at, letter in enumerate(letters) if at and letter in _DIGITS]
    if digits and len(letters) >= SHORTEST_WITH_A_DIGIT:
        yield _with(letters, digits[0], _DIGITS[letters[digits[0]]])
    if has_case and word.isalpha() and len(letters) in SPACED_LENGTHS:
        yield " ".join(letters)


def _with(letters: list[str], at: int, new: str) -> str:
    return "".join([*letters[:at], new, *letters[at + 1 :]])


@cache
def _twin(letter: str) -> str:
    """A letter of another alphabet that Unicode lists as confusable with it, or nothing."""
    from confusable_homoglyphs.confusables import confusables_data

    listed = (entry["c"] for entry in confusables_data.get(letter, ()))
    twins = (
        twin
        for twin in listed
        if _EVERYDAY.fullmatch(twin)
        and twin.isascii() != letter.isascii()
        and twin.isupper() == letter.isupper()
    )
    return max(twins, default="") if _EVERYDAY.fullmatch(letter) else ""
