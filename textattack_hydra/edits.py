"""Edits and Pareto fronts as plain data, on results and in run folders alike."""

from collections.abc import Iterable, Mapping
from typing import NotRequired, TypedDict

KINDS = SYNONYMS, TYPOS, FORMS, LOOKALIKES, PADDING = "synonyms", "typos", "forms", "lookalikes", "padding"
EVASIONS = (LOOKALIKES, PADDING)  # made on purpose, so nobody would call them natural

Span = tuple[int, int, str]  # character offsets into the original text, and what takes their place
Spans = tuple[Span, ...]  # in text order, without overlaps


class Edit(TypedDict):
    start: int
    end: int
    original: str
    substitute: str
    kind: NotRequired[str]  # synonyms, unless it says otherwise


class FrontMember(TypedDict):
    edits: list[Edit]
    score: float | None  # f1; None in the decision-based setting, where it says nothing more
    success: bool


class Doubtful(TypedDict):
    """A flip that a reader may not accept."""

    edits: list[Edit]
    label: str | None  # the class that it was given
    validity: float


def edits_of(text: str, spans: Iterable[Span], kinds: Mapping[Span, str]) -> list[Edit]:
    return [
        Edit(
            start=start,
            end=end,
            original=text[start:end],
            substitute=new,
            kind=kinds.get((start, end, new), SYNONYMS),
        )
        for start, end, new in spans
    ]


def spans_of(edits: Iterable[Edit]) -> Spans:
    return tuple((edit["start"], edit["end"], edit["substitute"]) for edit in edits)
