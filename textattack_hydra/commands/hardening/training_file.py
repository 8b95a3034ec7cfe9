"""A training file with adversarial rows added, and the held-out rows that it must not contain."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from textattack_hydra.files.tables import open_table, write_sheet, write_table
from textattack_hydra.runs.rows import ABSENT, Columns, Row, Rows

SOURCES = "sources.csv"
FAULT, VARIANT = "fault", "variant"


class Added(NamedTuple):
    row: int  # of which it is a copy
    text: str
    round: int
    origin: str


def write_enlarged(rows: Rows, additions: Iterable[Added], path: Path) -> None:
    """Write the rows, and then a copy of a row for each different text that is added for it.

    The file keeps its columns, so where each added row came from goes into another beside it.
    """
    by_row: Mapping[int, dict[str, Added]] = defaultdict(dict)
    for each in additions:
        by_row[each.row].setdefault(each.text, each)
    table, edited = rows.table, rows.columns.pair or rows.columns.text or ""
    added, sources = [], []
    for row, cells in zip(rows, table, strict=True):
        for each in by_row.get(row.number, {}).values():
            added.append(cells | {edited: each.text})
            digests = _digest(each.text), _digest(row.texts[-1])
            sources.append([len(rows) + len(added), row.number, row.id, each.round, each.origin, *digests])
    header = ["row", "source_row", "source_id", "round", "origin", "digest", "source_digest"]
    write_sheet(path.with_name(SOURCES), header, sources)
    write_table(path, table.header, chain(table, added), table.dialect())


def read_enlarged(rows: Rows, path: Path) -> Rows:
    table = replace(open_table(path, rows.table.header), class_names=rows.table.class_names)
    return Rows(table, Columns(*(name or ABSENT for name in astuple(rows.columns))))


def variant_sources(labelled: Sequence[tuple[Row, str]], path: Path) -> dict[Row, Row]:
    """Each variant in an enlarged file, with the row that it is a copy of.

    The user may have weeded or changed the file, so a row is known by its text and not by its place.
    """
    if not (sheet := path.with_name(SOURCES)).exists():
        return {}
    made_from = {
        cells["digest"]: cells["source_digest"]
        for cells in open_table(sheet, ["origin"])
        if cells["origin"] == VARIANT and "digest" in cells
    }
    by_digest = {(_digest(row.texts[-1]), label): row for row, label in labelled}
    return {
        row: source
        for (digest, label), row in by_digest.items()
        if (source := by_digest.get((made_from.get(digest, ""), label)))
    }


def _digest(text: str) -> str:
    return hashlib.blake2b(ascii(text).encode(), digest_size=8).hexdigest()


def overlap(held_out: Iterable[Row], training: Iterable[Row]) -> dict[int, str]:
    """The ids, by row number, of the held-out rows that are among the training rows."""
    trained_on = set(map(_key, training))
    return {row.number: row.id for row in held_out if _key(row) in trained_on}


def _key(row: Row) -> bytes:
    """The same for texts that differ only in case, spacing or punctuation."""
    plain = ["".join(filter(str.isalnum, text.casefold())) or text.strip() for text in row.texts]
    return hashlib.blake2b(ascii(plain).encode(), digest_size=12).digest()
