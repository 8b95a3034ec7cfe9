"""Users' own words, made fit for a message."""

from collections.abc import Iterable

MOST_LISTED = 8


def printable(text: str) -> str:
    """Without line breaks, which end a table's row, or control codes, which a terminal obeys."""
    return "".join(character if character.isprintable() else " " for character in text)


def few(items: Iterable[object]) -> str:
    """The first few, and how many more there are."""
    listed = [printable(str(item))[:60] for item in items]
    rest = f" and {len(listed) - MOST_LISTED:,} more" if len(listed) > MOST_LISTED else ""
    return ", ".join(listed[:MOST_LISTED]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
