"""The input that is attacked."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from textattack_hydra.edits import Span
from textattack_hydra.substitutes.words import apply_edits
from textattack_hydra.victims.answers import Input, victim_input


class Example(NamedTuple):
    texts: tuple[str, ...]  # one, or two for a pair
    label: int | str | None = None  # None: the victim's own answer stands for it
    field: int = -1  # the text that is edited

    @property
    def text(self) -> str:
        return self.texts[self.field]

    @property
    def others(self) -> list[str]:
        return [text for place, text in enumerate(self.texts) if place != self.field % len(self.texts)]

    def edited(self, spans: Iterable[Span]) -> tuple[str, ...]:
        """All the texts, rebuilt from the original in one step, so that positions never shift."""
        texts = list(self.texts)
        texts[self.field] = apply_edits(self.text, spans)
        return tuple(texts)

    def input(self, spans: Iterable[Span] = ()) -> Input:
        return victim_input(self.edited(spans))

    def random(self, seed: int, purpose: str) -> Random:
        """Depends on the seed and the texts alone, so order, resuming and workers change nothing."""
        return Random(ascii((seed, purpose, self.texts)))
