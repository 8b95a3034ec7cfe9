"""What a classifier is asked about."""

from collections.abc import Sequence

Input = str | tuple[str, ...]  # a text, or the two texts of a pair


def victim_input(texts: Sequence[str]) -> Input:
    return texts[0] if len(texts) == 1 else tuple(texts)
