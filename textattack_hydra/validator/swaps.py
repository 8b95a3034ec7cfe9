"""One edit with the few words round it, which is all that its rating depends on."""

import re
from typing import NamedTuple

from textattack_hydra.validator.cases import Case

# On each side of the edit. The bound on characters holds for text without spaces.
WINDOW_WORDS, WINDOW_CHARACTERS = 10, 120
LONGEST_CONTEXT = 2000
_WINDOW = re.compile(rf"\S*(?:\s+\S+){{0,{WINDOW_WORDS}}}")


class Swap(NamedTuple):
    before: str
    word: str
    substitute: str
    after: str
    context: str | None
    label: str | None
    flipped_to: str | None

    @property
    def original(self) -> str:
        return self.before + self.word + self.after

    @property
    def edited(self) -> str:
        return self.before + self.substitute + self.after


def swaps_of(case: Case) -> list[Swap]:
    text, context = case.original, case.context and case.context[:LONGEST_CONTEXT]
    return [
        Swap(
            _window(text[max(0, start - WINDOW_CHARACTERS) : start][::-1])[::-1],
            text[start:end],
            substitute,
            _window(text[end : end + WINDOW_CHARACTERS]),
            context,
            case.label,
            case.flipped_to,
        )
        for start, end, substitute in case.edits
    ]


def _window(text: str) -> str:
    match = _WINDOW.match(text)
    return match[0] if match else ""
