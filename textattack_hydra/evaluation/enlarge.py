"""A training file with adversarial rows added, and the held-out rows that it must not contain."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from textattack_hydra.runs.records import read_records
from textattack_hydra.runs.rows import Row, Rows
from textattack_hydra.runs.tables import Cells, write_sheet, write_table

SOURCES = "sources.csv"


class Addition(NamedTuple):
    row: Row  # its source, with the adversarial text
    cells: Cells
    round: int


class Enlarged:
    """The training rows, and then a copy of a row for each adversarial text that the runs found for it."""

    def __init__(self, rows: Rows, runs: Sequence[Path]) -> None:
        found: dict[int, dict[str, int]] = defaultdict(dict)
        for number, run in enumerate(runs, 1):
            for record in read_records(run):
                if record["adversarial"] is not None:
                    found[record["row"]].setdefault(record["adversarial"], number)
        edited = rows.columns.pair or rows.columns.text or ""
        self.rows = rows
        self.added = [
            Addition(row._replace(texts=(*row.texts[:-1], text)), cells | {edited: text}, number)
            for row, cells in zip(rows, rows.table, strict=True)
            for text, number in found.get(row.number, {}).items()
        ]

    def __iter__(self) -> Iterator[Row]:
        return chain(self.rows, (addition.row for addition in self.added))

    def write(self, path: Path) -> None:
        """The file keeps its columns, so where each added row came from goes into one beside it."""
        table = self.rows.table
        write_table(path, table.header, chain(table, (addition.cells for addition in self.added)))
        numbered = enumerate(self.added, len(self.rows) + 1)
        sources = ([place, added.row.number, added.row.id, added.round] for place, added in numbered)
        write_sheet(path.with_name(SOURCES), ["row", "source_row", "source_id", "round"], sources)


def overlap(held_out: Iterable[Row], training: Iterable[Row]) -> dict[int, str]:
    """The ids, by row number, of the held-out rows that are among the training rows."""
    trained_on = set(map(_key, training))
    return {row.number: row.id for row in held_out if _key(row) in trained_on}


def _key(row: Row) -> bytes:
    """The same for texts that differ only in case, spacing or punctuation."""
    plain = ["".join(filter(str.isalnum, text.casefold())) or text.strip() for text in row.texts]
    return hashlib.blake2b(ascii(plain).encode(), digest_size=12).digest()
