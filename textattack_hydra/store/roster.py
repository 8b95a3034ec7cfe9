"""What an audit keeps so that a later one can take it as a baseline: its rows, known by their content."""

import json
from pathlib import Path

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.store.records import Record

ROSTER, BASELINE = "roster.json", "baseline.json"


class Entry(msgspec.Struct, array_like=True):
    row: int
    id: str
    content: str  # a digest of the texts and the file's label
    label: str | None  # the class, or the file's label where the model has no such class
    right: bool | None = None  # before any edit; None without an answer


class Roster(msgspec.Struct, frozen=True):
    entries: list[Entry]  # the attacked rows, and those that were only asked about
    class_sizes: dict[str, int]  # among the rows from which the sample was drawn
    unwritten: list[str]  # the options that the manifest only names, such as a function


class Baseline(msgspec.Struct, frozen=True):
    """A copy of the earlier audit's results, so that the comparison outlives its folder."""

    folder: str
    model: str
    package: str  # the fingerprint of the search that made it
    entries: list[Entry]
    records: list[Record]


def read_stored[Stored](path: Path, kind: type[Stored]) -> Stored | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind) if path.exists() else None
    except ValueError as error:
        raise SetupError(f"{path} is damaged. Delete it, and run its audit again.") from error
