"""Which words of a text may change, by the rules of its own language."""

import regex

from textattack_hydra.substitutes.english.function_words import FUNCTION_WORDS
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.languages.logic import logic_words
from textattack_hydra.substitutes.verbatim import is_verbatim
from textattack_hydra.substitutes.words import Word, find_words

_PLAIN_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\p{N}-]+")
# A hashtag, a mention, or the half of a compound that a stray hyphen marks. Two hyphens are a dash.
_ATTACHED_BEFORE = regex.compile(r"(?<=[#@]|[^\s-]-)")
_ATTACHED_AFTER = regex.compile(r"-(?!-)|(?<=s)['’]| n['’]t\b")


def plain_words(text: str) -> list[Word]:
    """The words that stand on their own: no single letter, contraction, fragment, code or acronym."""
    return [
        word
        for word in find_words(text)
        if _PLAIN_WORD.fullmatch(word.text)
        and not _ATTACHED_BEFORE.match(text, word.start)
        and not _ATTACHED_AFTER.match(text, word.end)
        and not is_verbatim(text, word.start, word.end)
    ]


def editable_words(text: str) -> list[Word]:
    """The plain words that a synonym may replace: no negation or number, and in English no function word."""
    kept = FUNCTION_WORDS if is_english(text) else ()
    languages = languages_of(text)[:1]
    return [
        word
        for word in plain_words(text)
        if word.text.lower() not in kept and not is_logic(word.text, languages)
    ]


def is_logic(word: str, languages: tuple[str, ...]) -> bool:
    """Whether it is a negation or a number in any of the languages, or a compound of one."""
    parts = word.lower().split("-")
    return not all(logic_words(language).isdisjoint(parts) for language in languages)
