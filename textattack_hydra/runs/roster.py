"""An audit's roster. Clean accuracy costs one query a row, so it is taken on more rows than were attacked."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import msgspec

from textattack_hydra.files.atomic import write_json
from textattack_hydra.runs.accuracy import answers_to
from textattack_hydra.runs.baseline import unwritten_options
from textattack_hydra.runs.checks.setup import Plan
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.records import Record, read_records
from textattack_hydra.store.roster import BASELINE, ROSTER, Entry, Roster, read_stored
from textattack_hydra.victims.victim import Victim


def write_roster(
    settings: Settings, sample: Sample, out: Path, clean_rows: int | None, plan: Plan, victim: Victim
) -> None:
    victim, class_of = replace(plan.prepare(victim), purpose="accuracy"), plan.labels.class_of
    records = {record.row: record for record in read_records(out)}
    if clean_rows is None and (settings.is_hosted or settings.max_queries):  # queries are dear
        clean_rows = 0
    earlier = read_stored(out / ROSTER, Roster)
    known = {entry.row: entry.right for entry in earlier.entries} if earlier else {}
    entries: dict[int, Entry] = {}
    waiting: list[tuple[Row, str | None]] = []
    for row in sample.with_further(clean_rows if sample.rows.columns.label else 0):
        record = records.get(row.number)
        entry = entries[row.number] = Entry(row.number, row.id, row.content, class_of(row.label) or row.label)
        if not entry.label or not row.texts[-1].strip():
            continue
        # A model that has no such class, as after a retraining without it, cannot be right.
        entry.right = _was_right(record, known.get(row.number)) if class_of(row.label) else False
        if entry.right is None:
            waiting.append((row, class_of(row.label)))
    sizes = Counter[str]()
    for label, size in sample.sizes.items():
        sizes[class_of(label) or label] += size
    try:
        for number, (own, given) in answers_to(iter(waiting), victim, plan.labels):
            entries[number].right = own == given
    finally:  # the answers that were paid for are kept for a resume
        roster = Roster(list(entries.values()), sizes, unwritten_options(settings))
        write_json(out / ROSTER, msgspec.to_builtins(roster))


def keep_baseline(sample: Sample, out: Path) -> None:
    if sample.baseline:
        write_json(out / BASELINE, msgspec.to_builtins(sample.baseline.copy))


def _was_right(record: Record | None, otherwise: bool | None) -> bool | None:
    if record is None or record.predicted is None:
        return otherwise
    return record.was_attacked or record.predicted == record.label
