"""Several kinds of edit as one source."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Slot, Word


class Mix(SubstituteSource):
    def __init__(self, sources: Sequence[SubstituteSource]) -> None:
        self.sources = [part for source in sources for part in source.parts]

    @property
    def parts(self) -> list[SubstituteSource]:
        return self.sources

    def slots(self, text: str) -> list[Slot]:
        return sorted((slot for part in self.parts for slot in part.slots(text)), key=lambda slot: slot[:2])

    def _get_transformations(self, current_text: Any, indices_to_modify: Collection[int]) -> list[Any]:
        return [
            new for part in self.parts for new in part._get_transformations(current_text, indices_to_modify)
        ]

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        proposals = zip(*(source.propose(text, words) for source in self.sources), strict=True)
        return [[new for proposed in of_word for new in proposed] for of_word in proposals]

    def extra_repr_keys(self) -> list[str]:
        return ["sources"]
