"""More substitutes than the contextual source offers, for a search whose flips a validator checks."""

from collections.abc import Iterable, Sequence

from textattack_hydra.substitutes.english.inflection import TAGS
from textattack_hydra.substitutes.english.judged import judged_synonyms
from textattack_hydra.substitutes.english.phrases import words_in_phrases
from textattack_hydra.substitutes.english.tagging import tag_words
from textattack_hydra.substitutes.synonyms.contextual import WordSwapContextual
from textattack_hydra.substitutes.words import Word


class WordSwapWide(WordSwapContextual):
    """A word's judged synonyms and other spellings, then its contextual substitutes."""

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        tags = dict(tag_words(text))
        fixed = words_in_phrases(text, TAGS)
        for word, contextual in zip(words, super().propose(text, words), strict=True):
            judged = None if word in fixed else judged_synonyms(word.text.lower(), tags[word])
            yield [*(judged or ()), *contextual]
