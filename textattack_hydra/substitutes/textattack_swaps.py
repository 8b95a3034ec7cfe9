"""Substitutes from any of TextAttack's word swaps."""

import random
import threading
from collections.abc import Iterable, Sequence

import numpy as np
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of_word_swaps
from textattack.transformations import CompositeTransformation, Transformation, WordSwap

from textattack_hydra.errors import SetupError
from textattack_hydra.generators import Generators
from textattack_hydra.substitutes.attacked_texts import word_indices
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Word

_GLOBAL_GENERATORS = threading.RLock()


class WordSwapAdapter(SubstituteSource):
    """Keeps the one-for-one replacements that a TextAttack transformation makes."""

    def __init__(self, transformation: Transformation) -> None:
        super().__init__()
        if not transformation_consists_of_word_swaps(transformation):
            raise SetupError(
                f"{type(transformation).__name__} does more than swap words. HydraText replaces one word "
                "by one word: give a WordSwap, or a CompositeTransformation of them."
            )
        self.transformation = transformation

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        # Some swaps draw from the global generators. A text's substitutes must not depend on earlier texts.
        with _GLOBAL_GENERATORS, Generators(0).swapped():
            random.seed(text)
            np.random.seed(random.getrandbits(32))
            # Sorted, because some swaps return their words in the order of a set.
            return [sorted(found) for found in _replacements(self.transformation, text, words)]

    def extra_repr_keys(self) -> list[str]:
        return ["transformation"]


def _replacements(swap: Transformation, text: str, words: Sequence[Word]) -> list[set[str]]:
    if isinstance(swap, CompositeTransformation):
        parts = [_replacements(part, text, words) for part in swap.transformations]
        return [set().union(*found) for found in zip(*parts, strict=True)]
    if isinstance(swap, SubstituteSource):
        return [set(found) for found in swap.propose(text, words)]
    if type(swap)._get_transformations is WordSwap._get_transformations:
        # Such a swap ignores context, so no copy of the text has to be built for each substitute.
        return [set(swap._get_replacement_words(word.text)) for word in words]
    original = AttackedText(text)
    return [
        set() if index is None else _replacements_in_context(swap, original, index)
        for index in word_indices(original, 0, words)
    ]


def _replacements_in_context(swap: Transformation, original: AttackedText, index: int) -> set[str]:
    return {
        changed.words[index]
        for changed in swap(original, indices_to_modify=[index])
        if changed.num_words == original.num_words
    }
