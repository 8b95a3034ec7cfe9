"""A training file with adversarial rows added, and the held-out rows that it must not contain."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from itertools import chain
from pathlib import Path

from textattack_hydra.files.tables import open_table, write_sheet, write_table
from textattack_hydra.runs.rows import ABSENT, Columns, Row, Rows
from textattack_hydra.store.run import read_run

SOURCES = "sources.csv"


def write_enlarged(rows: Rows, runs: Sequence[Path], path: Path) -> None:
    """Write the rows, and then a copy of a row for each adversarial text that the runs found for it.

    The file keeps its columns, so where each added row came from goes into another beside it.
    """
    found = _adversarial_texts(runs)
    table, edited = rows.table, rows.columns.pair or rows.columns.text or ""
    added, sources = [], []
    for row, cells in zip(rows, table, strict=True):
        for text, number in found.get(row.number, {}).items():
            added.append(cells | {edited: text})
            sources.append([len(rows) + len(added), row.number, row.id, number])
    write_sheet(path.with_name(SOURCES), ["row", "source_row", "source_id", "round"], sources)
    write_table(path, table.header, chain(table, added), table.dialect())


def is_as_written(rows: Rows, runs: Sequence[Path], path: Path) -> bool:
    found = _adversarial_texts(runs)
    added = (text for row in rows for text in found.get(row.number, ()))
    return [row.texts[-1] for row in read_enlarged(rows, path)] == [*(row.texts[-1] for row in rows), *added]


def _adversarial_texts(runs: Sequence[Path]) -> dict[int, dict[str, int]]:
    """By row, each with the round that first found it."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for number, run in enumerate(runs, 1):
        for record in read_run(run).records:
            if record.adversarial is not None:
                found[record.row].setdefault(record.adversarial, number)
    return found


def read_enlarged(rows: Rows, path: Path) -> Rows:
    """From the file, which the user may have weeded since it was written."""
    table = replace(open_table(path, rows.table.header), class_names=rows.table.class_names)
    return Rows(table, Columns(*(name or ABSENT for name in astuple(rows.columns))))


def overlap(held_out: Iterable[Row], training: Iterable[Row]) -> dict[int, str]:
    """The ids, by row number, of the held-out rows that are among the training rows."""
    trained_on = set(map(_key, training))
    return {row.number: row.id for row in held_out if _key(row) in trained_on}


def _key(row: Row) -> bytes:
    """The same for texts that differ only in case, spacing or punctuation."""
    plain = ["".join(filter(str.isalnum, text.casefold())) or text.strip() for text in row.texts]
    return hashlib.blake2b(ascii(plain).encode(), digest_size=12).digest()
