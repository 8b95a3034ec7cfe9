"""Writing a run folder so that a kill at any moment leaves it fit to resume."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from textattack_hydra.errors import SetupError
from textattack_hydra.files.atomic import replacing
from textattack_hydra.store.manifest import MANIFEST, Manifest, read_manifest
from textattack_hydra.store.records import RESULTS, Record, as_line, read_records


class RunFolder:
    def __init__(self, results: BinaryIO) -> None:
        self._results = results
        self.done: set[tuple[int, str]] = set()  # by row and attack

    def add(self, record: Record) -> None:
        self._results.write(as_line(record))
        self._results.flush()
        self.done.add((record.row, record.attack))


def earlier_manifest(path: Path) -> Manifest | None:
    return read_manifest(path) if (path / MANIFEST).exists() or (path / RESULTS).exists() else None


def refuse_overwriting(path: Path, marker: str, outputs: Iterable[str]) -> None:
    """Without the `marker` file, a folder's files are the user's own. `outputs` are glob patterns."""
    if path.exists() and not path.is_dir():
        raise SetupError(f"--out must be a folder, and {path} is a file.")
    if not (path / marker).exists() and (taken := [file for name in outputs for file in path.glob(name)]):
        raise SetupError(f"{taken[0]} would be overwritten. Use another --out.")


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
        if earlier := earlier_manifest(path):
            earlier.refuse_changes(path, manifest.settings, manifest.fingerprints)
        else:
            manifest.write(path / MANIFEST)
        # Copying drops a half-written last line and the rows to try again.
        with replacing(path / RESULTS) as draft, draft.open("wb") as copy:
            folder = RunFolder(copy)
            for record in read_records(path):
                if not record.stop_reason.is_retried:
                    folder.add(record)
            os.fsync(copy.fileno())
        with (path / RESULTS).open("ab") as folder._results:
            yield folder
