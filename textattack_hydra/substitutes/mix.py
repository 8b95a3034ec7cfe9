"""Several kinds of edit as one source."""

from collections.abc import Iterable, Sequence

from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Word


class Mix(SubstituteSource):
    def __init__(self, sources: Sequence[SubstituteSource]) -> None:
        self.sources = list(sources)

    @property
    def parts(self) -> list[SubstituteSource]:
        return self.sources

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        proposals = zip(*(source.propose(text, words) for source in self.sources), strict=True)
        return [[new for proposed in of_word for new in proposed] for of_word in proposals]

    def extra_repr_keys(self) -> list[str]:
        return ["sources"]
