"""Copies of a text in other words, made without a victim."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import Any

from textattack.augmentation import Augmenter

from textattack_hydra.attack.example import Example
from textattack_hydra.edits import SYNONYMS, Span, Spans
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.texts import chosen_seed
from textattack_hydra.substitutes.load import load_edits
from textattack_hydra.substitutes.words import apply_edits, find_words
from textattack_hydra.validator.cases import PASS_MARK, Case
from textattack_hydra.validator.local import LocalValidator

DRAWS_A_COPY = 20  # after which a text is taken to have no further copies of that size


class HydraTextAugmenter(Augmenter):
    """Swaps words for synonyms, each of which the validator has passed in its place."""

    def __init__(
        self,
        pct_words_to_swap: float = 0.1,
        transformations_per_example: int = 1,
        high_yield: bool = False,
        fast_augment: bool = False,  # it always stops once it has enough
        enable_advanced_metrics: bool = False,
        substitutes: Any = "wide",
        protect: str | Sequence[str] = (),
        seed: int | None = None,
        device: str = "cpu",
    ) -> None:
        if not 0 <= pct_words_to_swap <= 1:
            raise SetupError(f"The words to swap are a share from 0 to 1, not {pct_words_to_swap}.")
        if transformations_per_example < 1:
            raise SetupError(f"The copies of an example are at least 1, not {transformations_per_example}.")
        if high_yield:
            raise SetupError("hydratext has no high_yield. Ask for more transformations per example.")
        if enable_advanced_metrics:
            raise SetupError("hydratext has no advanced metrics. textattack_hydra.validity rates copies.")
        source = load_edits(SYNONYMS, substitutes, device, [protect] if isinstance(protect, str) else protect)
        super().__init__(source, [], pct_words_to_swap, transformations_per_example)
        self.seed, self._validator = seed, LocalValidator(device=device)

    def augment(self, text: str) -> list[str]:
        """Different copies. Where too few words have a good synonym, they are smaller, and then fewer."""
        rng = Example((text,)).random(chosen_seed(self.seed), "augment")
        places, wanted = self._places(text), self.transformations_per_example

        @cache  # rating is slow, so only the edits that are drawn are rated
        def passes(span: Span) -> bool:
            return self._validator.rate([Case(text, (span,))])[0].chance >= PASS_MARK

        copies: dict[Spans, None] = {}
        size = max(1, int(self.pct_words_to_swap * len(find_words(text))))
        while size > 0 and len(copies) < wanted:
            for _ in range(DRAWS_A_COPY * wanted):
                spans = _draw(places, size, passes, rng)
                copies[spans] = None
                if len(copies) == wanted:
                    break
            size = len(spans) - 1
        return [apply_edits(text, spans) for spans in copies if spans]

    def _places(self, text: str) -> list[list[Span]]:
        """For each word, the edits that are worth rating."""
        slots = self.transformation.slots(text)
        spans = [(slot.start, slot.end, new) for slot in slots for new in slot.substitutes]
        places = defaultdict(list)
        for span, is_kept in zip(spans, self._validator.screen(text, None, None, spans), strict=True):
            if is_kept:
                places[span[0]].append(span)
        return list(places.values())


def _draw(places: list[list[Span]], size: int, passes: Callable[[Span], bool], rng: Random) -> Spans:
    """A passing edit for each of `size` places, or for all that have one."""
    spans: list[Span] = []
    for offers in rng.sample(places, len(places)):
        if span := next(filter(passes, rng.sample(offers, len(offers))), None):
            spans.append(span)
        if len(spans) == size:
            break
    return tuple(sorted(spans))
