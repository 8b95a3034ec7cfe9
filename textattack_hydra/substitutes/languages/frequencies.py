"""How common a word is, by wordfreq's lists."""

import math
from functools import cache
from itertools import islice
from unicodedata import normalize

WORDS_WITH_EVERY_LETTER = 3000


@cache
def frequencies(language: str) -> dict[str, float]:
    """Each word's share of running text, commonest first. Common misspellings are among them."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language)


def listed_form(word: str) -> str:
    return normalize("NFC", word.casefold())


def zipf(word: str, languages: tuple[str, ...]) -> float:
    """The logarithm of its uses in a billion words, where it is commonest: 7 for "the", 0 if unlisted."""
    shares = [frequencies(language).get(listed_form(word), 0.0) for language in languages]
    return 9 + math.log10(max([*shares, 1e-9]))


@cache
def alphabet(language: str) -> str:
    letters = set("".join(islice(frequencies(language), WORDS_WITH_EVERY_LETTER)))
    return "".join(sorted(letter for letter in letters if not letter.isdigit()))
