"""What a user has decided about flips, as the report's page saves it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import msgspec

from textattack_hydra.edits import Edit, Span, Spans, spans_of
from textattack_hydra.errors import SetupError

Swaps = frozenset[tuple[str, str]]  # words and their substitutes, in lower case


class Decision(msgspec.Struct, frozen=True):
    original: str
    edits: list[Edit]
    real: bool

    def __post_init__(self) -> None:
        if any(self.original[edit["start"] : edit["end"]] != edit["original"] for edit in self.edits):
            raise ValueError(f"the edits do not fit the text {self.original!r:.80}")


class _File(msgspec.Struct):
    decisions: list[Decision]


@dataclass(frozen=True)
class Decisions:
    """An acceptance holds for its own text. A rejection holds wherever the same swaps come together."""

    entries: tuple[Decision, ...] = ()

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Decisions:
        try:
            return cls(
                tuple(msgspec.convert(json.loads(Path(path).expanduser().read_bytes()), _File).decisions)
            )
        except (OSError, ValueError) as error:
            raise SetupError(f"{path} is not a file of decisions, as a report saves them: {error}") from error

    def as_data(self) -> object:
        return msgspec.to_builtins(_File(list(self.entries)))

    def then(self, later: Decisions) -> Decisions:
        return Decisions(tuple(Decisions(self.entries + later.entries)._latest.values()))

    def accepts(self, text: str, spans: Spans) -> bool:
        return (text, spans) in self._latest and self._latest[text, spans].real

    def uses(self, text: str, span: Span) -> bool:
        """Whether the edit is part of an accepted flip."""
        return (text, span) in self._accepted_edits

    def rejects(self, text: str, spans: Spans) -> bool:
        swaps = _swaps(text, spans)
        is_rejected = any(each <= swaps for swap in swaps for each in self._rejected.get(swap, ()))
        return is_rejected and not self.accepts(text, spans)

    @cached_property
    def _latest(self) -> dict[tuple[str, Spans], Decision]:
        return {(entry.original, spans_of(entry.edits)): entry for entry in self.entries}

    @cached_property
    def _accepted_edits(self) -> set[tuple[str, Span]]:
        return {(text, span) for (text, spans), entry in self._latest.items() if entry.real for span in spans}

    @cached_property
    def _rejected(self) -> dict[tuple[str, str], list[Swaps]]:
        by_swap = defaultdict(list)
        for (text, spans), entry in self._latest.items():
            if not entry.real and spans:
                swaps = _swaps(text, spans)
                by_swap[min(swaps)].append(swaps)
        return by_swap


def _swaps(text: str, spans: Spans) -> Swaps:
    return frozenset((text[start:end].lower(), new.lower()) for start, end, new in spans)
