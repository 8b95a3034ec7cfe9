"""The plain data in a run folder, which is all that evaluation reads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypedDict

from textattack_hydra.edits import Edit, FrontMember
from textattack_hydra.errors import SetupError

FORMAT_VERSION = 1
RESULTS = "results.jsonl"
MANIFEST = "manifest.json"

Status = Literal["success", "failure", "skipped", "error"]


class Record(TypedDict):
    """What one attack did to one row."""

    id: str
    row: int  # counts the data's rows from 1; unique, unlike a user's ids
    attack: str
    status: Status
    stop_reason: str
    context: str | None  # the first text of a pair, never edited
    original: str
    adversarial: str | None  # only for a success
    label: str | None
    predicted: str | None  # the model's class for the original
    adversarial_label: str | None
    target: str | None
    edits: list[Edit]  # empty unless a success
    words: int  # in `original`
    queries: int
    progress: list[list[int]]  # [queries, words changed] whenever a smaller success within the cap was seen
    front: list[FrontMember]
    proven_minimal: bool
    seconds: float
    error: str | None


class Manifest(TypedDict):
    format_version: int
    settings: dict[str, Any]  # has `attacks`, `data`, `model`, `budget`, `substitutes`, `similarity`, ...
    fingerprints: dict[str, str]  # of `data` and `model`
    versions: dict[str, str]
    classes: list[str]
    rows: int
    rechecks: int
    first_answers: dict[str, list[Any]]  # [class number, probabilities] by row, if the model is steady


def read_manifest(folder: str | Path) -> Manifest:
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise SetupError(f"{folder} is not a run folder: it has no {MANIFEST}.")
    manifest: Manifest = read_versioned(path)
    return manifest


def read_versioned(path: Path) -> Any:
    try:
        content = json.loads(path.read_bytes())
        version = int(content["format_version"])
    except (ValueError, LookupError, TypeError) as error:
        raise SetupError(f"{path} is damaged, or was not written by textattack-hydra.") from error
    if version > FORMAT_VERSION:
        raise SetupError(
            f"{path.parent} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade textattack-hydra."
        )
    return content


def read_lines(path: Path) -> Iterator[Any]:
    """Stream a JSON Lines file, leaving out a last line that a killed run did not finish."""
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.endswith(b"\n"):
                try:
                    yield json.loads(line)
                except ValueError as error:
                    raise SetupError(f"Line {number} of {path} is damaged. Delete that line.") from error


def read_records(folder: str | Path) -> Iterator[Record]:
    """Stream a run's records in the order in which they finished."""
    read_manifest(folder)
    return read_lines(Path(folder) / RESULTS)
