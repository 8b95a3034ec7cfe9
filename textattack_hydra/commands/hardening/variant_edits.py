"""The typos and synonyms of variants: many, and cheap enough to list for every training row."""

from collections.abc import Container, Iterable, Sequence
from functools import cache
from unicodedata import normalize

from textattack_hydra.substitutes.english.inflection import TAGS
from textattack_hydra.substitutes.english.judged import judged_synonyms
from textattack_hydra.substitutes.english.phrases import words_in_phrases
from textattack_hydra.substitutes.english.spelling import match_case
from textattack_hydra.substitutes.english.tagging import tag_words
from textattack_hydra.substitutes.kinds.typos import WordSwapTypos, mistypable_words, typos_of
from textattack_hydra.substitutes.languages.detection import is_unspaced, languages_of
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Slot, Word

# A model that learnt only the attack's own eight typos by heart would merely look hardened.
EVERY_TYPO = 100


class EveryTypo(WordSwapTypos):
    """Of the given lower-case words only, since listing a word's typos takes milliseconds."""

    def __init__(self, words: Container[str]) -> None:
        super().__init__(EVERY_TYPO)
        self._words, self._cased = words, cache(_cased_typos)

    def slots(self, text: str) -> list[Slot]:
        languages, words = languages_of(text), () if is_unspaced(text) else mistypable_words(text)
        wanted = (word for word in words if word.text.lower() in self._words)
        return [Slot(*word, typos) for word in wanted if (typos := self._cased(word.text, languages))]


def _cased_typos(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    typos = typos_of(normalize("NFC", word.lower()), languages, EVERY_TYPO)
    return tuple(match_case(typed, word) for typed in typos)


class JudgedSynonyms(SubstituteSource):
    """The part of the wide source that needs no pass through a model."""

    is_english_only = True

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        tags, fixed = dict(tag_words(text)), words_in_phrases(text, TAGS)
        return [
            () if word in fixed else judged_synonyms(word.text.lower(), tags[word]) or () for word in words
        ]
