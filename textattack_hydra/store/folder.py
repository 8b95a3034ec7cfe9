"""Writing a run folder so that a kill at any moment leaves it fit to resume."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from textattack_hydra.errors import SetupError
from textattack_hydra.files.atomic import replacing
from textattack_hydra.store.manifest import MANIFEST, Manifest, read_manifest
from textattack_hydra.store.records import RESULTS, Key, Record, as_line, read_records


class Results:
    """A folder's results.jsonl, for the run that holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.done: set[Key] = set()

    def drop(self, unwanted: Callable[[Record], bool]) -> None:
        """Copying also drops a half-written last line."""
        self.done.clear()
        with replacing(self._folder / RESULTS) as draft, draft.open("wb") as copy:
            self._write(copy, (record for record in read_records(self._folder) if not unwanted(record)))
            os.fsync(copy.fileno())

    def add(self, records: Iterable[Record]) -> None:
        with (self._folder / RESULTS).open("ab") as file:
            self._write(file, records)

    def _write(self, file: BinaryIO, records: Iterable[Record]) -> None:
        for record in records:
            file.write(as_line(record))
            file.flush()
            self.done.add(record.key)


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
