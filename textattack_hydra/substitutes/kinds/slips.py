"""The ways in which people mistype a word."""

from collections.abc import Iterator
from functools import cache
from unicodedata import normalize

import regex

_QWERTY = "qwertyuiop asdfghjkl zxcvbnm"
_LAYOUTS = {
    "fr": "azertyuiop qsdfghjklm wxcvbn",
    **dict.fromkeys(["de", "cs", "hu", "sh", "sk", "sl"], "qwertzuiop asdfghjkl yxcvbnm"),
    "ru": "йцукенгшщзхъ фывапролджэ ячсмитьбю",
    "uk": "йцукенгшщзхї фівапролджє ячсмитьбю",
    "el": "ςερτυθιοπ ασδφγηξκλ ζχψωβνμ",
}
# Spellings of one sound, either of which is written for the other.
_SOUNDS = "a/e e/i a/i a/o e/o o/u i/y c/s s/z c/k b/v g/j ph/f ll/y m/n"
_OWN_LETTERS = "ñйåäöüø"  # these have keys of their own, so their marks are not left off


def without_accents(word: str) -> Iterator[str]:
    def bare(letter: str) -> str:
        return (
            letter if letter in _OWN_LETTERS else regex.sub("[\u0300-\u036f]", "", normalize("NFD", letter))
        )

    if (typed := "".join(map(bare, word))) != word:
        yield normalize("NFC", typed)


def misspellings(word: str) -> Iterator[str]:
    for pair in _SOUNDS.split():
        for old, new in (pair.split("/"), pair.split("/")[::-1]):
            for match in regex.finditer(old, word, pos=1):
                yield word[: match.start()] + new + word[match.end() :]


def dropped(word: str) -> Iterator[str]:
    return (word[:at] + word[at + 1 :] for at in range(1, len(word) - 1))


def swapped(word: str) -> Iterator[str]:
    for at in range(1, len(word) - 1):
        if word[at : at + 2].isalpha():  # a combining mark stays with its letter
            yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def doubled(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        # Nobody overlooks three in a row.
        if word[at].isalpha() and word[at] not in (word[at - 1], word[at + 1 : at + 2]):
            yield word[: at + 1] + word[at:]


def wrong_key(word: str, language: str) -> Iterator[str]:
    for at in range(1, len(word)):
        yield from (word[:at] + key + word[at + 1 :] for key in _beside(language).get(word[at], ""))


def extra_key(word: str, language: str) -> Iterator[str]:
    for at in range(1, len(word)):
        yield from (word[: at + 1] + key + word[at + 1 :] for key in _beside(language).get(word[at], ""))


@cache
def _beside(language: str) -> dict[str, str]:
    """The keys to the left and right of each, which are hit far more often than those above and below."""
    rows = _LAYOUTS.get(language, _QWERTY).split()
    return {
        key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in rows for at, key in enumerate(row)
    }
