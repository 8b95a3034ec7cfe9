"""Edits and Pareto fronts as plain data, on results and in run folders alike."""

from typing import TypedDict


class Edit(TypedDict):
    start: int  # character offsets into the original text
    end: int
    original: str
    substitute: str


class FrontMember(TypedDict):
    edits: list[Edit]
    score: float | None  # f1; None in the decision-based setting, where it says nothing more
    success: bool
