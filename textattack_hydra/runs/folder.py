"""Writing a run folder so that a kill at any moment leaves it fit to resume."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from textattack_hydra.errors import SetupError
from textattack_hydra.options import flag
from textattack_hydra.runs.records import MANIFEST, RESULTS, Manifest, Record, read_lines, read_manifest
from textattack_hydra.runs.tables import replacing

# A file may move; its fingerprint says whether it is the same.
NAMED_BY_FINGERPRINT = ("data",)
# These may have been an outage, so a resumed run tries them again.
RETRIED = ("victim error", "attack error")


class RunFolder:
    """Knows which jobs are done at the cost of a byte each."""

    def __init__(self, results: BinaryIO) -> None:
        self._results = results
        self._done: dict[str, bytearray] = {}
        self.records = 0

    def has(self, row: int, attack: str) -> bool:
        return any(self._done.get(attack, b"")[row : row + 1])

    def add(self, record: Record) -> None:
        self._results.write(json.dumps(record, allow_nan=False).encode() + b"\n")
        self._results.flush()
        self.note(record)

    def note(self, record: Record) -> None:
        done = self._done.setdefault(record["attack"], bytearray())
        done.extend(bytes(max(0, record["row"] + 1 - len(done))))
        done[record["row"]] = 1
        self.records += 1


def earlier_manifest(path: Path) -> Manifest | None:
    return read_manifest(path) if (path / MANIFEST).exists() or (path / RESULTS).exists() else None


def refuse_overwriting(path: Path, marker: str, outputs: Iterable[str]) -> None:
    """Without the `marker` file, a folder's files are the user's own. `outputs` are glob patterns."""
    if path.exists() and not path.is_dir():
        raise SetupError(f"--out must be a folder, and {path} is a file.")
    if not (path / marker).exists() and (taken := [file for name in outputs for file in path.glob(name)]):
        raise SetupError(f"{taken[0]} would be overwritten. Use another --out.")


def refuse_changes(
    path: Path, earlier: Mapping[str, Any] | None, settings: dict[str, Any], fingerprints: dict[str, str]
) -> None:
    """Raise if the folder's earlier run differs in any of these."""
    if earlier is None:
        return
    changes = [
        f"{flag(name)} was {earlier['settings'].get(name)!r} and is now {value!r}"
        for name, value in settings.items()
        if name not in NAMED_BY_FINGERPRINT and value != earlier["settings"].get(name)
    ] or [
        f"the {name} changed"
        for name, value in fingerprints.items()
        if value != earlier["fingerprints"][name]
    ]
    if changes:
        raise SetupError(
            f"{path} holds a run that cannot resume: {'; '.join(changes)}. Use another --out, or delete "
            "that folder."
        )


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / ".lock").acquire(blocking=False)
    except Timeout:
        raise SetupError(f"Another run is writing to {path}.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error}") from error
    with lock:
        yield


@contextmanager
def open_folder(path: Path, manifest: Manifest) -> Iterator[RunFolder]:
    with locked(path):
        refuse_changes(path, earlier_manifest(path), manifest["settings"], manifest["fingerprints"])
        if not (path / MANIFEST).exists():
            write_json(path / MANIFEST, manifest)
        # Copying drops a half-written last line and the rows to try again.
        with replacing(path / RESULTS) as draft, draft.open("wb") as copy:
            folder = RunFolder(copy)
            for record in read_lines(path / RESULTS):
                if record["stop_reason"] not in RETRIED:
                    folder.add(record)
            os.fsync(copy.fileno())
        with (path / RESULTS).open("ab") as folder._results:
            yield folder
