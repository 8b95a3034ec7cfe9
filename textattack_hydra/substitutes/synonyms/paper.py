"""The paper's two sources. TextAttack downloads their data, and this package's tagger tags the text."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from textattack.shared.utils import path_in_cache, s3_url
from textattack.transformations import WordSwapEmbedding, WordSwapHowNet

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.english.inflection import PART_OF_SPEECH
from textattack_hydra.substitutes.english.tagging import possible_tags, tag_words
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Word

NEIGHBOURS = 50


class WordSwapSememe(SubstituteSource):
    """The words that have the same sememes and part of speech in OpenHowNet."""

    is_english_only = True

    def __init__(self) -> None:
        super().__init__()
        self.transformation = _download(
            WordSwapHowNet, "sememe", f"{WordSwapHowNet.PATH}/word_candidates_sense.pkl"
        )

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        tags = dict(tag_words(text))
        for word in words:
            yield self.transformation._get_replacement_words(word.text, PART_OF_SPEECH.get(tags[word]))

    def extra_repr_keys(self) -> list[str]:
        return ["transformation"]


class WordSwapCounterFitted(SubstituteSource):
    """Those of a word's nearest counter-fitted neighbours that can have its part of speech."""

    is_english_only = True

    def __init__(self) -> None:
        super().__init__()
        self.neighbours = NEIGHBOURS
        self._swap = _download(
            lambda: WordSwapEmbedding(NEIGHBOURS), "embedding", "word_embeddings/paragramcf"
        )

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        tags = dict(tag_words(text))
        for word in words:
            part = PART_OF_SPEECH.get(tags[word])
            yield [
                neighbour
                for neighbour in self._swap._get_replacement_words(word.text)
                if part and part in map(PART_OF_SPEECH.get, possible_tags(neighbour.lower()))
            ]

    def extra_repr_keys(self) -> list[str]:
        return ["neighbours"]


def _download(build: Callable[[], Any], name: str, resource: str) -> Any:
    try:
        return build()
    except Exception as error:  # TextAttack raises a bare Exception for an HTTP error
        # Its frames hold a file lock, on which a second attempt would wait for ever.
        traceback.clear_frames(error.__traceback__)
        raise SetupError(
            f"The substitutes {name!r} need {s3_url(resource)}, which could not be loaded. Run once with "
            f"access to that address, or copy it from another machine's TextAttack cache to "
            f"{path_in_cache(resource)}, or choose 'wordnet'. ({error})"
        ) from error
