"""Find the table in a grid of cells: a delimited text file or a workbook, as a person saved it."""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from textattack_hydra.errors import SetupError

MAX_TEXT_CHARACTERS = 100_000
_HEADER_WITHIN_LINES = 20
_SEPARATORS = ",;\t|"
_QUOTED_CELL = re.compile(r'"[^"]*(""[^"]*)*"')

Lines = Iterator[tuple[int, Sequence[Any]]]  # cells, with the line on which they start


def name_key(name: object) -> str:
    """The form in which names are compared: `Gold label ` and `gold_label` are one name."""
    return re.sub(r'[\s_\-"\ufeff]+', "", unicodedata.normalize("NFKC", str(name)).casefold())


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


class _Header(NamedTuple):
    known: int  # how many of its cells are names that the caller expects
    width: int
    line: int
    cells: Sequence[Any]


@dataclass(frozen=True)
class Grid:
    """The rows below a header, each as a mapping from column name to cell."""

    path: Path
    lines: Callable[[], Lines]
    header: _Header

    def __call__(self) -> Iterator[dict[str, Any]]:
        names = self._names()
        for line, cells in self.lines():
            if line > self.header.line:
                self._check_width(line, cells)
                yield dict(zip(names, [*cells, *[""] * len(names)], strict=False))

    def columns(self) -> list[str]:
        """The column names, without the columns that have neither a name nor a value."""
        names = self._names()
        unused = {name for name, cell in zip(names, self.header.cells, strict=True) if is_blank(cell)}
        for row in self():
            if not unused:
                break
            unused = {name for name in unused if is_blank(row[name])}
        return [name for name in names if name not in unused]

    def dialect(self) -> dict[str, Any]:
        """The `csv.writer` arguments that keep the file's separator and its way with quotes."""
        lines = self.lines
        if not isinstance(lines, _DelimitedLines):
            return {}
        cells = (cell for _, line in replace(lines, quoted=False)() for cell in line)
        if lines.separator == "\t" and not (lines.quoted and any(cell.startswith('"') for cell in cells)):
            return {"delimiter": "\t", "quoting": csv.QUOTE_NONE, "quotechar": None, "lineterminator": "\n"}
        return {"delimiter": lines.separator}

    def _names(self) -> list[str]:
        # pandas gives nameless columns these names, so a written copy reads the same there.
        names = [
            f"Unnamed: {index}" if is_blank(cell) else str(cell).strip()
            for index, cell in enumerate(self.header.cells)
        ]
        if len(set(names)) < len(names):
            raise SetupError(f"{self.path} has two columns of one name among {names}. Rename one.")
        return names

    def _check_width(self, line: int, cells: Sequence[Any]) -> None:
        width = len(self.header.cells)
        # Spreadsheets may leave out empty cells at the end, but a lone cell is a piece of something else.
        is_fragment = len(cells) == 1 < width and not is_blank(cells[0])
        if is_fragment or not all(map(is_blank, cells[width:])):
            raise SetupError(
                f"Line {line} of {self.path} has {len(cells)} cell(s), and the header on line "
                f"{self.header.line} has {width}. Put double quotes around a text that contains the "
                "separator or a line break, and delete lines that are not rows."
            )


def _find_header(lines: Iterable[tuple[int, Sequence[Any]]], expected: Collection[str]) -> _Header:
    """The line with the most expected names, or the first one. Only narrower lines can be titles."""
    best = _Header(0, 0, 0, ())
    widest = 0
    for line, cells in islice(lines, _HEADER_WITHIN_LINES):
        filled = [name_key(cell) for cell in cells if not is_blank(cell)]
        if len(filled) > widest:
            known = sum(name in expected for name in filled)
            if not widest or known >= max(best.known, 1):
                best = _Header(known, len(filled), line, cells)
            widest = len(filled)
    return best


@dataclass(frozen=True)
class _DelimitedLines:
    path: Path
    open_text: Callable[[], IO[str]]
    separator: str
    spaced: bool = False
    quoted: bool = True

    def __call__(self) -> Lines:
        with self.open_text() as text:
            reader = csv.reader(
                text,
                delimiter=self.separator,
                skipinitialspace=self.spaced,
                quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
                strict=True,
            )
            line, row = 1, 0
            try:
                for cells in reader:
                    yield line, cells
                    line, row = reader.line_num + 1, row + (not all(map(is_blank, cells)))
            except csv.Error as error:
                problem = (
                    f"has a text over the limit of {MAX_TEXT_CHARACTERS:,} characters, or a quote that is "
                    "never closed. Shorten the text or close the quote"
                    if "field limit" in str(error)
                    else f'is not valid CSV ({error}). Close every quote, and write one inside a text as ""'
                )
                raise SetupError(f"Row {row} of {self.path}, on line {line}, {problem}.") from error


def _has_bare_quotes(lines: _DelimitedLines, header: _Header) -> bool:
    """Whether this is TSV as GLUE writes it: one row a line, and quotes are ordinary characters."""
    found = False
    for line, cells in replace(lines, quoted=False)():
        if line > header.line and not all(map(is_blank, cells)):
            if len(cells) != len(header.cells):
                return False
            found = found or any(cell.startswith('"') and not _QUOTED_CELL.fullmatch(cell) for cell in cells)
    return found


def delimited_grid(
    path: Path, open_text: Callable[[], IO[str]], usual_separator: str, expected: Collection[str]
) -> Grid:
    """Read with the separator that splits the header best. Texts are too full of commas to say."""
    with open_text() as text:
        top = list(enumerate((line[:MAX_TEXT_CHARACTERS] for line in islice(text, _HEADER_WITHIN_LINES)), 1))
    headers = {
        separator: _find_header(
            ((number, next(csv.reader([line], delimiter=separator))) for number, line in top), expected
        )
        for separator in usual_separator + _SEPARATORS
    }
    separator = max(headers, key=lambda candidate: (headers[candidate].known, headers[candidate].width))
    header = headers[separator]
    spaced = header.width > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    lines = _DelimitedLines(path, open_text, separator, spaced)
    if separator == "\t" and header.width > 1 and _has_bare_quotes(lines, header):
        lines = replace(lines, quoted=False)
    cells = next((cells for line, cells in lines() if line == header.line), header.cells)
    return Grid(path, lines, header._replace(cells=cells))


def _sheet_cell(cell: Any) -> Any:
    from python_calamine import CellError

    if isinstance(cell, CellError):
        return cell.value
    # A workbook stores every number as a float.
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def workbook_grid(path: Path, expected: Collection[str]) -> Grid:
    """Read the one visible sheet that holds a table. Sheets of notes beside it are passed over."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    grids = {}
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible:
                    rows = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                        preserve_errors=True
                    )
                    lines = partial(enumerate, [[_sheet_cell(cell) for cell in row] for row in rows], 1)
                    grids[sheet.name] = Grid(path, lines, _find_header(lines(), expected))
    except CalamineError as error:
        raise SetupError(f"{path} cannot be read as a workbook ({error}). Save it again as .xlsx.") from error
    tables = [name for name, grid in grids.items() if grid.header.known]
    if len(tables) > 1:
        raise SetupError(f"{path} has tables on the sheets {tables}. Save the one to use as its own file.")
    return max(grids.values(), key=lambda grid: (grid.header.known, grid.header.width))
