"""Keeping a user's words and patterns unchanged."""

from collections.abc import Iterable, Sequence

import regex

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Slot, Word

SECONDS_A_TEXT = 2
# `regex` spells a repeat out in memory when it compiles it.
_HUGE_REPEAT = regex.compile(r"(?<!\\)\{[1-9]\d{4,}(,\d*)?\}")


class Protection:
    def __init__(self, protect: Sequence[str]) -> None:
        self._patterns = {entry: _compile(entry) for entry in map(str.strip, protect) if entry}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def kept(self, text: str) -> bytearray:
        """1 for each character that must stay."""
        kept = bytearray(len(text))
        for entry, pattern in self._patterns.items():
            try:
                for match in pattern.finditer(text, timeout=SECONDS_A_TEXT):
                    kept[match.start() : match.end()] = b"\1" * len(match[0])
            except TimeoutError as error:
                raise SetupError(
                    f"The protected pattern {entry} took more than {SECONDS_A_TEXT} s on one text. The usual "
                    "cause is a repeat inside a repeat, as in (a+)+."
                ) from error
        return kept


class Protected(SubstituteSource):
    """Another source, less the edits that overlap a protected word, phrase or /regular expression/."""

    def __init__(self, source: SubstituteSource, protect: Sequence[str]) -> None:
        super().__init__()
        self.source, self.protect, self.kind = source, list(protect), source.kind
        self._kept = Protection(protect).kept

    @property
    def parts(self) -> list[SubstituteSource]:
        parts = self.source.parts
        return [self] if len(parts) == 1 else [Protected(part, self.protect) for part in parts]

    def most_edits(self, words: int) -> int:
        return self.source.most_edits(words)

    def slots(self, text: str) -> list[Slot]:
        kept = self._kept(text)
        return [slot for slot in self.source.slots(text) if not any(kept[slot.start : slot.end])]

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        kept, proposals = self._kept(text), zip(words, self.source.propose(text, words), strict=True)
        return [() if any(kept[word.start : word.end]) else proposed for word, proposed in proposals]

    def extra_repr_keys(self) -> list[str]:
        return ["source", "protect"]


def _compile(entry: str) -> regex.Pattern[str]:
    if not (len(entry) > 2 and entry[0] == entry[-1] == "/"):
        return regex.compile(
            r"(?<!\w)" + r"\s+".join(map(regex.escape, entry.split())) + r"(?!\w)", regex.IGNORECASE
        )
    if _HUGE_REPEAT.search(entry):
        raise SetupError(f"The protected pattern {entry} asks for more than 9,999 repeats.")
    try:
        return regex.compile(entry[1:-1], regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        raise SetupError(f"The protected pattern {entry} is not a regular expression: {error}.") from error
