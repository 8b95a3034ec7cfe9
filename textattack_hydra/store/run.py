"""A run folder, read once: all that evaluation sees."""

from pathlib import Path
from typing import NamedTuple

from textattack_hydra.errors import SetupError
from textattack_hydra.store.decisions import decided, read_decisions
from textattack_hydra.store.manifest import Manifest, read_manifest
from textattack_hydra.store.quality import Quality
from textattack_hydra.store.records import RESULTS, Record, read_records
from textattack_hydra.validator.decisions import Decisions


class Run(NamedTuple):
    folder: Path
    manifest: Manifest
    records: list[Record]  # in the order of the run's attacks, and then of its rows
    quality: Quality
    decisions: Decisions
    as_written: list[Record]  # the same records, before the decisions


def read_run(folder: str | Path) -> Run:
    manifest, records = read_manifest(folder), {}
    decisions = read_decisions(Path(folder))
    places = {name: place for place, name in enumerate(manifest.settings["attacks"])}
    for record in read_records(folder):
        if (key := (places[record.attack], record.row)) in records:
            raise SetupError(
                f"{Path(folder) / RESULTS} has two records of {record.attack} on row {record.row}. Delete "
                "one of them."
            )
        records[key] = record
    as_written = [records[key] for key in sorted(records)]
    current = [decided(record, decisions) for record in as_written]
    return Run(Path(folder), manifest, current, Quality(folder), decisions, as_written)
