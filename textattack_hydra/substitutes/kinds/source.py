"""What the kinds share: their edits are spans of any width, and need not be one word."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence

from textattack_hydra.edits import Span
from textattack_hydra.substitutes.languages.detection import is_unspaced
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.verbatim import is_verbatim
from textattack_hydra.substitutes.words import Slot, Word


class SpanSource(SubstituteSource):
    """A subclass implements `edits`."""

    @abstractmethod
    def edits(self, text: str) -> Iterable[Span]:
        """In a repeatable order. They may overlap."""

    def slots(self, text: str) -> list[Slot]:
        found: dict[tuple[int, int], dict[str, None]] = defaultdict(dict)
        for start, end, new in () if is_unspaced(text) else self.edits(text):
            if new != text[start:end] and not is_verbatim(text, start, end):
                found[start, end][new] = None
        return [Slot(start, end, text[start:end], tuple(new)) for (start, end), new in sorted(found.items())]

    def substitutes_at(self, text: str, offset: int) -> tuple[str, ...]:
        return next((slot.substitutes for slot in self.slots(text) if slot.start <= offset < slot.end), ())

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        offered = {(slot.start, slot.end): slot.substitutes for slot in self.slots(text)}
        return [offered.get((word.start, word.end), ()) for word in words]
