"""Data that is given as a Python object. A library that was never imported cannot have made it."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from textattack_hydra.errors import SetupError
from textattack_hydra.files.data_sets import class_names_of

Cells = dict[str, Any]
_TEXT_COLUMNS = ("text", "text_pair")


def is_in_memory(data: Any) -> bool:
    return not isinstance(data, str | PathLike)


def source_name(data: Any) -> str:
    """What messages and the manifest call the data. They never hold its rows."""
    return f"the {type(data).__name__}" if is_in_memory(data) else str(data)


def read_object(data: Any) -> tuple[Sequence[str], Iterable[Cells], dict[str, list[str]]]:
    """The header, rows that can be iterated again, and any class names by column."""
    name = source_name(data)
    if _is_a(data, "datasets", "Dataset"):
        return data.column_names, data.with_format(None), class_names_of(data)
    if _is_a(data, "datasets", "DatasetDict"):
        raise SetupError(f"The DatasetDict has the splits {', '.join(data)}. Give one of them.")
    class_names = {}
    if _is_a(data, "pandas", "DataFrame"):
        data = _records(data)
    elif _is_a(data, "textattack.datasets", "Dataset"):
        class_names = {"label": list(map(str, data.label_names))} if data.label_names else {}
        data = [(tuple(texts.values()), label) for texts, label in map(data.__getitem__, range(len(data)))]
    elif _is_a(data, "pandas", "Series"):
        data = data.astype(object).where(data.notna(), None)
    elif isinstance(data, Mapping | set | bytes) or not isinstance(data, Iterable):
        raise SetupError(f"The data must be a file, a DataFrame, a data set or a list, not {name}.")
    rows = rows_of(data, name)
    return list(dict.fromkeys(column for row in rows for column in row)), rows, class_names


def rows_of(items: Iterable[Any], source: str) -> list[Cells]:
    rows = [_cells(_plain(item)) for item in items]
    if None in rows:
        raise SetupError(
            f"Item {rows.index(None) + 1} of {source} is not a text, a text with its label, or an object "
            "with named fields."
        )
    return [row for row in rows if row is not None]


def _cells(item: Any) -> Cells | None:
    match item:
        case Mapping():
            return {str(column): _plain(cell) for column, cell in item.items()}
        case tuple() if hasattr(item, "_asdict"):
            return _cells(item._asdict())
        case str() | None:
            return {"text": item}
        case [[*texts], label] | [*texts, label] if 1 <= len(texts) <= len(_TEXT_COLUMNS):
            return _cells(dict(zip(_TEXT_COLUMNS, texts, strict=False)) | {"label": label})
    return None


def _records(frame: Any) -> list[Cells]:
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    if frame.columns.has_duplicates:
        raise SetupError(f"The DataFrame has two columns {frame.columns[frame.columns.duplicated()][0]!r}.")
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _plain(cell: Any) -> Any:
    """NumPy's and torch's values as Python's own."""
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _is_a(data: Any, module: str, kind: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), kind, ()))
