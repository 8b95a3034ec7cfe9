"""How a substitute must be written to fit its place: its case, and the article before it."""

import re

_VOWEL_SOUND = re.compile(
    r"""
    hour | heir | honest | honou?r | x- | un(?:in|im|id)
    | (?! eu | ewe | one\b | once | uni | unanim | u[bfklrstv][aeiou] | ukr ) [aeiouàâéèêîô]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ARTICLE_AT_END = re.compile(r"""(?<![\w'’-])(an?)\s(?:[\s"'`“‘(\[*_]|<[^<>]*>)*\Z""", re.IGNORECASE)
_LONGEST_GAP = 40  # characters of quotes and markup between an article and its word


def indefinite_article(word: str) -> str:
    """The one of "a" and "an" that goes before the word."""
    return "an" if _VOWEL_SOUND.match(word) else "a"


def article_before(text: str, start: int) -> str | None:
    """The "a" or "an" that stands before the word at offset `start`, if there is one."""
    match = _ARTICLE_AT_END.search(text, max(0, start - _LONGEST_GAP), start)
    return match[1].lower() if match else None


def match_case(substitute: str, word: str) -> str:
    """The substitute in the word's case: lower, Capitalised or UPPER."""
    if word.isupper():
        return substitute.upper()
    return substitute.capitalize() if word[0].isupper() else substitute.lower()
