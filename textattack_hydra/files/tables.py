"""The one place that reads and writes users' tables."""

import csv
import gzip
import json
import math
import re
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any

from textattack_hydra.errors import SetupError
from textattack_hydra.files.atomic import replacing
from textattack_hydra.files.data_sets import load_split, names_data_set
from textattack_hydra.files.headers import delimited_grid, is_blank, name_key, workbook_grid
from textattack_hydra.files.in_memory import is_in_memory, read_object, rows_of, source_name

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_TEXT_FORMATS = (*_SEPARATORS, *_JSON_LINES)
_WRITABLE = (*_TEXT_FORMATS, ".parquet", ".xlsx")
_READABLE = (*_WRITABLE, ".xlsm", ".xls", ".ods")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_WHOLE_NUMBER = re.compile(r"-?(\d|\d{1,15}(\.0+|,00?|(\.0+)?[eE]\+00?))")

Cells = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """Rows as mappings from column name to cell, in the file's own types. Can be iterated again."""

    source: str
    header: Sequence[str]
    _read: Callable[[], Iterable[Cells]] = field(repr=False)
    class_names: Mapping[str, list[str]] = field(default_factory=dict)  # a data set's, by column
    dialect: Callable[[], Mapping[str, Any]] = dict

    def __iter__(self) -> Iterator[Cells]:
        with _explaining_failures(self.source):
            for row in self._read():
                if not all(map(is_blank, row.values())):
                    yield {name: row.get(name) for name in self.header}

    def matching(self, names: Iterable[str]) -> list[str]:
        """The columns that have one of these names, whatever their case and spacing."""
        keys = set(map(name_key, names))
        return [column for column in self.header if name_key(column) in keys]


def cell_text(cell: Any) -> str:
    """A cell as text. Text is kept exactly, and a missing value is empty."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def cell_value(cell: Any) -> str:
    """A cell that holds a label or a rating, without the spaces and the `.0` that saving adds."""
    text = unicodedata.normalize("NFC", cell_text(cell)).strip()
    return str(int(float(text.replace(",", ".")))) if _WHOLE_NUMBER.fullmatch(text) else text


def open_table(source: Any, expected: Collection[str], encoding: str | None = None) -> Table:
    """Open a file, a data set or an object. `expected` column names tell the header from a title above it."""
    if is_in_memory(source):
        header, rows, class_names = read_object(source)
        return Table(source_name(source), header, partial(iter, rows), class_names)
    path = Path(source).expanduser()
    if not path.is_file():
        if not names_data_set(source):
            raise SetupError(f"The file {source} is missing. Check its name and folder.")
        data, class_names = load_split(str(source))
        return Table(str(source), data.column_names, partial(iter, data), class_names)
    ending = _ending(path, _READABLE)
    open_text = partial(_open_text, path.absolute(), "r", encoding or "utf-8-sig")
    with _explaining_failures(path):
        if ending == ".parquet":
            import pyarrow.parquet

            return Table(
                str(path), pyarrow.parquet.read_schema(path).names, partial(_parquet, path.absolute())
            )
        if ending in _JSON_LINES:
            array = _json_array(path, open_text) if ending == ".json" else None
            read = partial(_json_lines, path, open_text) if array is None else partial(iter, array)
            header = list(dict.fromkeys(name for row in read() for name in row))
            return Table(str(path), header, read, dialect=partial(dict, is_array=array is not None))
        keys = set(map(name_key, expected))
        if ending in _SEPARATORS:
            grid = delimited_grid(path, open_text, _SEPARATORS[ending], keys)
        else:
            grid = workbook_grid(path, keys)
        return Table(str(path), grid.columns(), grid, dialect=grid.dialect)


def write_table(
    path: str | Path,
    header: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    dialect: Mapping[str, Any] | None = None,
) -> None:
    """Write a table for programs to read, in the format that its name ends in. Texts are kept exactly."""
    path = Path(path)
    ending = _ending(path, _WRITABLE)
    lines = ([row.get(name) for name in header] for row in rows)
    with replacing(path) as draft:
        if ending == ".parquet":
            _write_parquet(draft, header, list(lines))
        elif ending == ".xlsx":
            _write_workbook(draft, [header, *lines])
        else:
            with _open_text(draft, "w", "utf-8") as text:
                if ending in _JSON_LINES:
                    objects = (dict(zip(header, line, strict=True)) for line in lines)
                    for content in [list(objects)] if (dialect or {}).get("is_array") else objects:
                        text.write(json.dumps(content, ensure_ascii=False, default=str) + "\n")
                else:
                    writer = csv.writer(text, **dialect or {"delimiter": _SEPARATORS[ending]})
                    writer.writerow(header)
                    writer.writerows(map(cell_text, line) for line in lines)


def writable_ending(source: str | PathLike[str]) -> str:
    """The ending for a copy of a table: its own, or the nearest that can be written."""
    if not (path := Path(source).expanduser()).is_file():
        return ".jsonl"
    ending = _ending(path, _READABLE)
    return (ending if ending in _WRITABLE else ".xlsx") + ".gz" * _is_compressed(path)


def write_sheet(path: str | Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a CSV for a spreadsheet to open. An apostrophe goes before a text that would run as a formula."""
    # The byte-order mark makes Excel read UTF-8.
    with replacing(Path(path)) as draft, _open_text(draft, "w", "utf-8-sig") as text:
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _ending(path: Path, allowed: Sequence[str]) -> str:
    ending = (path.with_suffix("") if _is_compressed(path) else path).suffix.lower()
    if ending not in (_TEXT_FORMATS if _is_compressed(path) else allowed):
        raise SetupError(
            f"The format of {path} is unknown. Its name must end in one of {', '.join(allowed)}; "
            "a text format may add .gz."
        )
    return ending


def _open_text(path: Path, mode: str, encoding: str) -> IO[str]:
    opener: Callable[..., IO[str]] = gzip.open if _is_compressed(path) else open
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    errors = "strict" if mode == "r" else "backslashreplace"
    return opener(path, mode + "t", encoding=encoding, errors=errors, newline="")


@contextmanager
def _explaining_failures(source: str | Path) -> Iterator[None]:
    try:
        yield
    except SetupError:
        raise
    except (UnicodeError, LookupError) as error:
        raise SetupError(
            f"{source} cannot be decoded ({error}). Save it as UTF-8, or name its encoding with "
            "--encoding, such as cp1252 or utf-16."
        ) from error
    except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        raise SetupError(f"{source} cannot be read: {error}") from error


def _json_array(path: Path, open_text: Callable[[], IO[str]]) -> list[Cells] | None:
    with open_text() as text:
        if not next(filter(None, map(str.strip, text)), "").startswith("["):
            return None
    with open_text() as text:
        try:
            return rows_of(json.load(text), str(path))
        except RecursionError as error:
            raise SetupError(f"{path} is nested too deeply to be a table.") from error


def _json_lines(path: Path, open_text: Callable[[], IO[str]]) -> Iterator[Cells]:
    with open_text() as text:
        for number, line in enumerate(text, 1):
            if line.strip():
                problem = f"Line {number} of {path} is not one JSON object, as JSON Lines needs on each line"
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise SetupError(f"{problem} ({error}).") from error
                if not isinstance(row, dict):
                    raise SetupError(f"{problem}.")
                yield row


def _parquet(path: Path) -> Iterator[Cells]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(batch_size=1024):
            yield from batch.to_pylist()


def _write_parquet(path: Path, header: Sequence[str], lines: list[list[Any]]) -> None:
    import pyarrow.parquet

    columns = {}
    for index, name in enumerate(header):
        cells = [line[index] for line in lines]
        # A Parquet column has one type, and a workbook's column may mix text with numbers.
        has_text = any(isinstance(cell, str) for cell in cells)
        columns[name] = [cell_text(cell) if has_text and cell is not None else cell for cell in cells]
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def _write_workbook(path: Path, lines: list[Sequence[Any]]) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        for row, line in enumerate(lines):
            for column, cell in enumerate(line):
                if isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel rounds longer numbers
                    failed = sheet.write(row, column, cell)
                else:
                    failed = sheet.write_string(row, column, cell_text(cell))
                if failed:
                    raise SetupError(
                        f"Row {row} does not fit in a workbook, which holds 1,048,575 rows and 32,767 "
                        "characters a cell. Write a .csv or .jsonl file."
                    )
