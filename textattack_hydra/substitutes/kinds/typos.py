"""Typos that a person could make, and that a reader would still read as the word."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, zip_longest
from random import Random
from unicodedata import normalize

import regex

from textattack_hydra.edits import TYPOS, Span
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.editable import is_logic, plain_words
from textattack_hydra.substitutes.english.lexicon import is_in_dictionary
from textattack_hydra.substitutes.english.spelling import match_case
from textattack_hydra.substitutes.kinds import slips
from textattack_hydra.substitutes.kinds.source import SpanSource
from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.languages.frequencies import alphabet, frequencies, listed_form, zipf
from textattack_hydra.substitutes.words import Word, starts_sentence

WORDS_A_TYPO = 10
TYPOS_A_WORD = 8
SHORTEST, SHORTEST_TO_LOSE_A_LETTER = 3, 5
# On the Zipf scale, where 3 is once in a million words:
KNOWN = 2.5  # a rarer word may be a name or a typo itself, and a reader could not restore it
NO_NAME = 5.6  # without a dictionary, only so common a word is surely no name
A_WORD = 3.0
SLIP_GAP, ACCENT_GAP = 1.7, 1.0  # how much rarer than its word a misspelling is


class WordSwapTypos(SpanSource):
    """Up to `per_word` slips of each word, of as many patterns as possible."""

    kind = TYPOS

    def __init__(self, per_word: int = TYPOS_A_WORD) -> None:
        if not isinstance(per_word, int) or per_word < 1:
            raise SetupError(f"per_word is a whole number from 1, not {per_word!r}.")
        self.per_word = per_word

    def most_edits(self, words: int) -> int:
        return max(1, words // WORDS_A_TYPO)

    def edits(self, text: str) -> Iterable[Span]:
        for word in mistypable_words(text):
            for typed in typos_of(normalize("NFC", word.text.lower()), languages_of(text), self.per_word):
                yield word.start, word.end, match_case(typed, word.text)

    def extra_repr_keys(self) -> list[str]:
        return ["per_word"]


def mistypable_words(text: str) -> list[Word]:
    """The known words of the text's language, less negations, numbers and names."""
    languages = languages_of(text)
    return [
        word
        for word in plain_words(text)
        if regex.fullmatch(r"[\p{L}\p{M}]+", word.text)
        and len(listed_form(word.text)) >= SHORTEST
        and zipf(word.text, languages) >= KNOWN
        and not is_logic(word.text, (*languages, "en"))  # English turns up in every language's messages
        and not is_name(text, word)
    ]


def is_name(text: str, word: Word) -> bool:
    languages, lowered = languages_of(text), word.text.lower()
    if languages == ("en",) and not is_in_dictionary(lowered):
        return True
    if word.text in (lowered, word.text.upper()):
        return False
    is_ordinary = languages == ("en",) or zipf(lowered, languages) >= NO_NAME
    return not (word.text.istitle() and starts_sentence(text, word.start) and is_ordinary)


def reads_as(typed: str, word: str, languages: tuple[str, ...]) -> bool:
    """Whether a slip spares the first letter and short words, is no word, and is near no commoner one."""
    own, usual = zipf(typed, languages), zipf(word, languages)
    if typed in slips.without_accents(word):
        return usual - own >= ACCENT_GAP
    if typed[:1] != word[:1] or (len(word) == SHORTEST and typed not in slips.doubled(word)):
        return False
    if len(word) < SHORTEST_TO_LOSE_A_LETTER and Counter(word) - Counter(typed):
        return False
    if own >= A_WORD or (own and usual - own < SLIP_GAP) or is_in_dictionary(typed, names=True):
        return False
    language = max(languages, key=lambda code: zipf(word, (code,)))
    shares, word = frequencies(language), listed_form(word)
    return all(shares.get(rival, 0) <= shares.get(word, 0) for rival in _around(listed_form(typed), language))


def _around(typed: str, language: str) -> Iterator[str]:
    """What is one slip away, with the same first letter."""
    for at in range(1, len(typed) + 1):
        head, tail = typed[:at], typed[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet(language):
            yield head + letter + tail
            yield head + letter + tail[1:]


@lru_cache(maxsize=2**14)
def typos_of(word: str, languages: tuple[str, ...], most: int) -> tuple[str, ...]:
    """The patterns take turns. Within each, the slips that people are known to have made come first."""
    rng = Random(word)
    patterns = [
        slips.without_accents(word),
        slips.dropped(word),
        (typed for typed in slips.misspellings(word) if zipf(typed, languages)),
        slips.swapped(word),
        slips.wrong_key(word, languages[0]),
        slips.doubled(word),
        slips.extra_key(word, languages[0]),
    ]

    def readable(pattern: Iterable[str]) -> Iterator[str]:
        ranked = sorted(dict.fromkeys(pattern), key=lambda typed: (-zipf(typed, languages), rng.random()))
        return (typed for typed in ranked if typed != word and reads_as(typed, word, languages))

    in_turn = filter(None, chain.from_iterable(zip_longest(*map(readable, patterns))))
    return tuple(dict.fromkeys(islice(in_turn, most)))
