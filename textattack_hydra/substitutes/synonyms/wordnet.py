"""The default source: WordNet synonyms, from a table inside the package."""

from collections.abc import Iterable, Sequence

from textattack_hydra.substitutes.english.lexicon import synonyms_by_tag
from textattack_hydra.substitutes.english.phrases import words_in_phrases
from textattack_hydra.substitutes.english.tagging import tag_words
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Word


class WordSwapLexicon(SubstituteSource):
    """WordNet synonyms with the word's part of speech and inflection, whichever of its senses is meant."""

    is_english_only = True

    def __init__(self) -> None:
        super().__init__()
        self.lexicon = "WordNet 3.0"

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        tags = dict(tag_words(text))
        idioms = words_in_phrases(text, {"ADV", "VERB"})  # "of course", "give up"
        return [
            () if word in idioms else synonyms_by_tag(word.text.lower()).get(tags[word], ()) for word in words
        ]

    def extra_repr_keys(self) -> list[str]:
        return ["lexicon"]
