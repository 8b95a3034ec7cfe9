"""Labels that come as a column of zeros and ones for each."""

from collections.abc import Sequence

from textattack_hydra.errors import SetupError
from textattack_hydra.files.tables import Cells, Table, cell_value
from textattack_hydra.victims.label_sets import joined

_APPLIES = dict.fromkeys(("1", "true", "yes", "x"), True) | dict.fromkeys(("0", "false", "no", ""), False)


def named_columns(table: Table, given: str | None) -> list[str]:
    """The columns of `--label-column a,b,c`. None, unless it names several."""
    if given is None or "," not in given or table.matching([given]):
        return []
    found = {name: table.matching([name]) for name in given.split(",") if name.strip()}
    if missing := [name for name, columns in found.items() if not columns]:
        raise SetupError(f"{table.source}: the label column {missing[0].strip()!r} does not exist.")
    return list(dict.fromkeys(columns[0] for columns in found.values()))


def binary_columns(table: Table, candidates: Sequence[str]) -> list[str]:
    """Those that hold only zeros and ones, if there are several."""
    columns, filled = list(candidates), set[str]()
    for cells in table:
        columns = [column for column in columns if _mark(cells, column) in _APPLIES]
        filled.update(column for column in columns if _mark(cells, column))
        if len(columns) < 2:
            break
    columns = [column for column in columns if column in filled]
    return columns if len(columns) > 1 else []


def marked_labels(cells: Cells, columns: Sequence[str], place: str) -> str:
    if odd := next((column for column in columns if _mark(cells, column) not in _APPLIES), None):
        raise SetupError(f"{place} has {cells[odd]!r:.40} in the label column {odd!r}, which takes 0 or 1.")
    return joined([column for column in columns if _APPLIES[_mark(cells, column)]], columns)


def _mark(cells: Cells, column: str) -> str:
    return cell_value(cells[column]).casefold()
