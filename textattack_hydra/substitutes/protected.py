"""Keeping a user's words and patterns unchanged."""

import re
from collections.abc import Iterable, Sequence

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Word


class Protected(SubstituteSource):
    """Another source, less the words that overlap a protected word, phrase or /regular expression/."""

    def __init__(self, source: SubstituteSource, protect: Sequence[str]) -> None:
        super().__init__()
        self.source, self.protect = source, list(protect)
        self._patterns = [_compile(entry.strip()) for entry in protect if entry.strip()]

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        kept = bytearray(len(text))
        for pattern in self._patterns:
            for match in pattern.finditer(text):
                kept[match.start() : match.end()] = b"\1" * len(match[0])
        proposals = zip(words, self.source.propose(text, words), strict=True)
        return [() if any(kept[word.start : word.end]) else proposed for word, proposed in proposals]

    def extra_repr_keys(self) -> list[str]:
        return ["source", "protect"]


def _compile(entry: str) -> re.Pattern[str]:
    if not (len(entry) > 2 and entry[0] == entry[-1] == "/"):
        return re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, entry.split())) + r"(?!\w)", re.IGNORECASE)
    try:
        return re.compile(entry[1:-1], re.IGNORECASE)
    except re.error as error:
        raise SetupError(f"The protected pattern {entry} is not a regular expression: {error}.") from error
