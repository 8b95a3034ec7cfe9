"""What a validator is asked, and what it answers."""

from typing import NamedTuple

PASS_MARK = 0.5


class Case(NamedTuple):
    """An edited text."""

    original: str
    edits: tuple[tuple[int, int, str], ...]  # start, end, substitute, in text order
    context: str | None = None  # a pair's first text
    label: str | None = None  # the row's class
    flipped_to: str | None = None


class Rating(NamedTuple):
    """Roughly the chance that a reader calls the flip real, and the same for each edit on its own."""

    chance: float
    edits: tuple[float, ...]  # 1 for those that were left unrated once the flip had failed
