"""Which language a text is in."""

from functools import lru_cache

import regex

from textattack_hydra.substitutes.english.language import is_english, likelihoods
from textattack_hydra.substitutes.languages.logic import NEGATIONS

PLAUSIBLE_LEAD = 8  # as a logarithm: a short text fits its language's relatives about as well
MOST_LANGUAGES = 3
LETTERS_A_SPACE = 6  # with fewer, the text has been split into words already
_CODES = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil"}  # py3langid's, wordfreq's
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")


@lru_cache(maxsize=2**10)
def languages_of(text: str) -> tuple[str, ...]:
    """Those with a word list that the text may be in, likeliest first."""
    if is_english(text):
        return ("en",)
    ranked = likelihoods(text)
    least = max(ranked.values()) - PLAUSIBLE_LEAD
    codes = dict.fromkeys(_CODES.get(code, code) for code, value in ranked.items() if value >= least)
    return tuple(code for code in codes if code in NEGATIONS)[:MOST_LANGUAGES]


def is_unspaced(text: str) -> bool:
    """Whether it is mostly in a script that puts no spaces between words, such as Chinese or Thai."""
    unspaced = len(_UNSPACED.findall(text))
    return 2 * unspaced > sum(map(str.isalpha, text)) and unspaced > LETTERS_A_SPACE * text.count(" ")
