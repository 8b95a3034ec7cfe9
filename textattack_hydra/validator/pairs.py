"""Rating any attack's output, given only the texts."""

import math
from collections.abc import Iterator, Sequence

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.word_diff import word_diff
from textattack_hydra.validator.cases import Case
from textattack_hydra.validator.local import LocalValidator

Text = str | tuple[str, str]


def validity(originals: Sequence[Text], edited: Sequence[Text], device: str = "cpu") -> list[float]:
    """For each edited text, roughly the chance that a reader takes it to say what its original does.

    0.5 passes. An item is a string, or a tuple of two strings for a pair.
    """
    if isinstance(originals, str) or isinstance(edited, str):
        raise SetupError("validity takes two lists of texts, as in validity([original], [edited]).")
    if len(originals) != len(edited):
        raise SetupError(f"validity got {len(originals)} originals and {len(edited)} edited texts.")
    cases = [list(cases_of(before, after)) for before, after in zip(originals, edited, strict=True)]
    ratings = iter(LocalValidator(device=device).rate([case for of_item in cases for case in of_item]))
    return [math.prod((next(ratings).chance for _ in of_item), start=1.0) for of_item in cases]


def cases_of(original: Text, edited: Text) -> Iterator[Case]:
    """One case for each of the item's texts, with the other text of a pair as its context."""
    before, after = _fields(original), _fields(edited)
    if len(before) != len(after):
        raise SetupError(f"A pair cannot be compared with a single text: {original!r:.80}, {edited!r:.80}.")
    contexts = before[::-1] if len(before) == 2 else (None,)
    for old, new, context in zip(before, after, contexts, strict=True):
        edits = word_diff(old, new)
        yield Case(old, edits, context)


def _fields(item: Text) -> tuple[str, ...]:
    if isinstance(item, str):
        return (item,)
    if isinstance(item, tuple | list) and len(item) == 2 and all(isinstance(text, str) for text in item):
        return tuple(item)
    raise SetupError(f"Each item must be a string, or a tuple of two strings, not {item!r:.80}.")
