"""The same words, written another way."""

from collections.abc import Iterable, Iterator

import regex

from textattack_hydra.edits import FORMS, Span
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.substitutes.kinds.english_forms import english_forms
from textattack_hydra.substitutes.kinds.source import SpanSource
from textattack_hydra.substitutes.kinds.typos import is_name
from textattack_hydra.substitutes.words import find_words, starts_sentence

_FINAL_STOP = regex.compile(r"(?<=[\p{L}\p{M}]{2}) ?\.(?=\s*\Z)")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=\p{L})")
_QUOTED = regex.compile(r'(?<!\S)"(?=\w)[^"<>]{1,200}+"(?!\w)')
_CURLY = regex.compile("[“”]")
_TAKES_FULL_STOP = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]")


class WordSwapForms(SpanSource):
    """Case, final punctuation and quotes; in English also contractions, spellings and small numbers."""

    kind = FORMS

    def edits(self, text: str) -> Iterable[Span]:
        yield from _cases(text)
        yield from _endings(text)
        yield from _quotes(text)
        if is_english(text):
            yield from english_forms(text)


def _cases(text: str) -> Iterator[Span]:
    for word in find_words(text):
        if word.text.isupper() and len(word.text) > 1 and not text.isupper():
            new = word.text.lower() if word.text.isalpha() else word.text
        elif starts_sentence(text, word.start) and word.text[1:] == word.text[1:].lower():
            new = word.text[0].swapcase() + word.text[1:]
        else:
            continue
        is_the_same = new.lower() == word.text.lower() and text[word.start - 1 : word.start] not in ("#", "@")
        if is_the_same and (new[0].isupper() or word.text == "I" or not is_name(text, word)):
            yield word.start, word.end, new


def _endings(text: str) -> Iterator[Span]:
    """A question or exclamation mark says something, so only a full stop comes or goes."""
    if not (words := find_words(text)):
        return
    last = words[-1]
    if (stop := _FINAL_STOP.match(text, last.end)) is not None:
        yield stop.start(), stop.end(), ""
    elif not text[last.end :].strip() and _TAKES_FULL_STOP.match(last.text[-1]):
        yield last.end, last.end, "."


def _quotes(text: str) -> Iterator[Span]:
    ends = {word.end for word in find_words(text)}
    for word in find_words(text):
        if _APOSTROPHE.search(word.text):
            yield word.start, word.end, word.text.translate(str.maketrans("'’", "’'"))
    for match in _QUOTED.finditer(text):
        if any(match.start() < end < match.end() for end in ends):  # not an attribute of a tag
            yield match.start(), match.start() + 1, "“"
            yield match.end() - 1, match.end(), "”"
    yield from ((match.start(), match.end(), '"') for match in _CURLY.finditer(text))
