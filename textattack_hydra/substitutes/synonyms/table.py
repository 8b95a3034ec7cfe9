"""Substitutes from a user's own table."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated
from unicodedata import normalize

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Word

_EXPECTED = 'A table of substitutes maps each word to a list of words, as in {"good": ["fine", "nice"]}'


class WordSwapTable(SubstituteSource):
    """Looks each word up in a mapping from word to list of words, whatever its case."""

    def __init__(self, table: Mapping[str, Sequence[str]]) -> None:
        super().__init__()
        try:
            checked = msgspec.convert(table, Annotated[dict[str, list[str]], msgspec.Meta(min_length=1)])
        except ValueError as error:
            raise SetupError(f"{_EXPECTED}. {error}.") from error
        self._table: dict[str, list[str]] = {}
        for word, substitutes in checked.items():
            self._table.setdefault(_key(word), []).extend(substitutes)
        self.entries = len(self._table)

    @classmethod
    def from_file(cls, path: Path) -> WordSwapTable:
        try:
            table = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise SetupError(f"Cannot read {path} as JSON: {error}. {_EXPECTED}.") from error
        return cls(table)

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        return [self._table.get(_key(word.text), ()) for word in words]

    def extra_repr_keys(self) -> list[str]:
        return ["entries"]


def _key(word: str) -> str:
    return normalize("NFC", word.lower())
