"""Keeping the count of queries in a folder, so that it runs on across resumes."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.ledger import Ledger

LEDGER = "ledger.json"


def read_ledger(folder: Path) -> Counter[str]:
    """A folder of format 1 has none, and is known to have spent what its records did."""
    if not (path := folder / LEDGER).exists() or not path.stat().st_size:
        return +Counter(attack=sum(record.queries for record in read_records(folder)))
    try:
        return Counter(msgspec.json.decode(path.read_bytes(), type=dict[str, int]))
    except ValueError as error:
        raise SetupError(f"{path} is damaged. Delete it, and the count goes on from the records.") from error


@contextmanager
def keeping(ledger: Ledger, folder: Path) -> Iterator[None]:
    """The runs inside a folder of `harden` share its ledger."""
    if ledger.save:
        yield
        return
    ledger.entries.update(read_ledger(folder))
    (folder / LEDGER).touch()
    with (folder / LEDGER).open("r+b", buffering=0) as file:

        def save() -> None:  # counts only grow, so one small write covers the last
            file.seek(0)
            file.write(json.dumps(ledger.entries).encode())

        ledger.save = save
        try:
            save()
            file.truncate()
            yield
        finally:
            ledger.save = None
