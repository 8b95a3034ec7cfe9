"""A user's table as the examples to attack: which columns hold what, and one Row for each line."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import chain
from typing import Any, NamedTuple

from textattack_hydra.errors import SetupError
from textattack_hydra.files.headers import MAX_TEXT_CHARACTERS, name_key
from textattack_hydra.files.tables import Cells, Table, cell_text, cell_value, open_table
from textattack_hydra.runs.label_columns import binary_columns, marked_labels, named_columns

# In each list, the first name wins over the others.
_TEXT_NAMES = (
    *("text", "sentence", "review", "content", "comment", "message", "tweet", "body", "document"),
    *("utterance", "review_text", "comment_text", "tweet_text", "sms", "question", "query", "input"),
)
_LABEL_NAMES = (
    *("label", "labels", "gold_label", "gold", "class", "target", "y", "category", "sentiment"),
    *("polarity", "intent", "stars", "rating", "label_id", "class_id"),
)
_ID_NAMES = ("id", "idx", "index", "uid", "uuid", "guid", "row_id", "pair_id", "review_id", "tweet_id")
_PAIRS = (
    *(("premise", "hypothesis"), ("sentence1", "sentence2"), ("question1", "question2")),
    *(("question", "sentence"), ("question", "passage"), ("text", "text_pair"), ("text", "pair")),
    *(("text1", "text2"), ("text_a", "text_b"), ("sentence_a", "sentence_b")),
)
ABSENT = "none"
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can hold one, and no tokenizer reads it
_PANDAS_INDEX = ("Unnamed: 0", "__index_level_0__")


class Row(NamedTuple):
    number: int  # counts the data's rows from 1
    id: str
    texts: tuple[str, ...]  # one, or two for a pair
    label: str | None  # None without a label column, "" when blank

    @property
    def characters(self) -> int:
        return sum(map(len, self.texts))

    @property
    def content(self) -> str:
        """The same wherever the row stands in its file, and whatever its id."""
        return hashlib.blake2b(json.dumps([self.texts, self.label]).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class Columns:
    """Column names. One left as None is found by its name, and "none" says that there is no such column."""

    text: str | None = None
    pair: str | None = None
    label: str | None = None
    id: str | None = None


class Rows:
    """The rows of a table, streamed on each iteration. `table` gives all their cells, in the same order."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table = table
        self.columns = _resolve(table, columns)
        self.label_columns = named_columns(table, self.columns.label)  # where each label has its own
        self.label_names = table.class_names.get(self.columns.label or "")
        # Reading everything now finds a fault in the last row before any query is spent on the first.
        digest, self._count, has_text = hashlib.sha256(), 0, False
        for row in self:
            digest.update(json.dumps(row).encode())
            self._count = row.number
            has_text = has_text or bool(row.texts[-1].strip())
        if not has_text:
            column = self.columns.pair or self.columns.text
            raise SetupError(f"{table.source} has no rows with a text in the column {column!r}.")
        self.fingerprint = digest.hexdigest()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Row]:
        columns = self.columns
        text_columns = [column for column in (columns.text, columns.pair) if column]
        for number, cells in enumerate(self.table, 1):
            yield Row(
                number,
                (cell_text(cells[columns.id]).strip() if columns.id else "") or str(number),
                tuple(self._text(number, cells, column) for column in text_columns),
                self._label(number, cells, columns.label) if columns.label else None,
            )

    def _text(self, number: int, cells: Cells, column: str) -> str:
        if isinstance(cells[column], list | dict | bytes):
            raise SetupError(
                f"Row {number} of {self.table.source} has a {type(cells[column]).__name__} in the column "
                f"{column!r}, which must hold one plain value a row."
            )
        text = cell_text(cells[column])
        if not text and column != self.columns.label and "total" in map(name_key, cells.values()):
            raise SetupError(f"Row {number} of {self.table.source} holds totals and no text. Delete it.")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise SetupError(
                f"Row {number} of {self.table.source} has a text of {len(text):,} characters, over the limit "
                f"of {MAX_TEXT_CHARACTERS:,}. Shorten it or delete the row."
            )
        return _HALF_CHARACTER.sub("\ufffd", text)

    def _label(self, number: int, cells: Cells, column: str) -> str:
        if self.label_columns:
            return marked_labels(cells, self.label_columns, f"Row {number} of {self.table.source}")
        if isinstance(cells[column], list):
            return cell_text([self._named(cell_value(label)) for label in cells[column]])
        return self._named(cell_value(self._text(number, cells, column)))

    def _named(self, label: str) -> str:
        if self.label_names and label.isdecimal() and int(label) < len(self.label_names):
            return self.label_names[int(label)]
        return label


def open_rows(source: Any, columns: Columns = Columns(), encoding: str | None = None) -> Rows:
    """Open a file, a Hugging Face data set named as `name[:config][:split]`, or data in memory."""
    given = [name for name in astuple(columns) if name and name_key(name) != ABSENT]
    given += (columns.label or "").split(",") if "," in (columns.label or "") else []
    expected = [*given, *_TEXT_NAMES, *_LABEL_NAMES, *_ID_NAMES, *chain(*_PAIRS)]
    table = open_table(source, expected, encoding)
    if not table.header:
        raise SetupError(f"{table.source} is empty.")
    return Rows(table, columns)


class _Chooser:
    """Hands out each of a table's columns to at most one role."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.free = list(table.header)

    def refusal(self, problem: str) -> SetupError:
        names = ", ".join(repr(name[:40]) for name in self.table.header[:50])
        return SetupError(
            f"{self.table.source}: {problem} Its columns are {names}. Choose among them with --text-column, "
            "--pair-column, --label-column and --id-column. The first row must name the columns."
        )

    def candidates(self, names: Sequence[str]) -> list[str]:
        return [column for column in self.table.matching(names) if column in self.free]

    def find(self, role: str, names: Sequence[str]) -> str | None:
        found = self.candidates(names[:1]) or self.candidates(names)
        if len(found) > 1:
            raise self.refusal(f"the {role} could be in {' or '.join(map(repr, found))}.")
        if not found:
            return None
        self.free.remove(found[0])
        return found[0]

    def given(self, role: str, name: str | None) -> str | None:
        if name is None or (role != "text" and name_key(name) == ABSENT):
            return None
        if name in self.free:
            self.free.remove(name)
            return name
        if column := self.find(role, [name]):
            return column
        problem = "is given for two roles" if self.table.matching([name]) else "does not exist"
        raise self.refusal(f"the {role} column {name!r} {problem}.")

    def complete_pair(self, text: str | None, pair: str | None) -> tuple[str | None, str | None]:
        """Fill in the halves of a usual pair that were not given."""

        def fits(column: str | None, name: str) -> bool:
            return name_key(column) == name_key(name) if column else bool(self.candidates([name]))

        found = [(first, second) for first, second in _PAIRS if fits(text, first) and fits(pair, second)]
        if len(found) > 1:
            raise self.refusal(f"the pair could be in {' or '.join(map(repr, found))}.")
        if not found:
            return text, pair
        return text or self.find("text", found[0][:1]), pair or self.find("pair", found[0][1:])


def _resolve(table: Table, asked: Columns) -> Columns:
    chooser = _Chooser(table)
    text, pair = chooser.given("text", asked.text), chooser.given("pair", asked.pair)
    several = named_columns(table, asked.label)
    label = ",".join(str(chooser.given("label", name)) for name in several) or chooser.given(
        "label", asked.label
    )
    row_id = chooser.given("id", asked.id)
    if pair or asked.pair is None:
        text, pair = chooser.complete_pair(text, pair)
    text = text or chooser.find("text", _TEXT_NAMES)
    if asked.label is None:
        label = chooser.find("label", _LABEL_NAMES)
    if asked.id is None:
        row_id = chooser.find("id", _ID_NAMES)
    others = [column for column in chooser.free if column not in _PANDAS_INDEX]
    if label is None and asked.label is None and (several := binary_columns(table, others)):
        label, others = ",".join(several), [column for column in others if column not in several]
    if text is None:
        if label is None or len(others) != 1:
            raise chooser.refusal("no column is clearly the text.")
        text = others[0]
    if label is None and asked.label is None and others:
        raise chooser.refusal(
            f"{others[0]!r} may be the label. Name the label column, or use the model's own predictions "
            "with --label-column none."
        )
    return Columns(text, pair, label, row_id)
