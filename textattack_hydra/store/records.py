"""What one attack did to one row, as a line of results.jsonl."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NoReturn

import msgspec

from textattack_hydra.edits import Doubtful, Edit, FrontMember
from textattack_hydra.errors import SetupError
from textattack_hydra.stops import Stop

RESULTS = "results.jsonl"

Key = tuple[int, str]  # a row and an attack
Status = Literal["success", "failure", "skipped", "error"]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    row: int  # counts the data's rows from 1; unique, unlike a user's ids
    attack: str
    status: Status
    stop_reason: Stop
    context: str | None = None  # the first text of a pair, never edited
    original: str
    adversarial: str | None = None  # only for a success
    label: str | None = None
    predicted: str | None = None  # the model's class for the original
    adversarial_label: str | None = None
    target: str | None = None
    edits: list[Edit] = []  # empty unless a success
    validity: float | None = None  # of a success: the chance that a reader accepts it, if it was rated
    doubtful: list[Doubtful] = []  # the smallest flips that the validator refused
    # For each kind that had an edit to try: whether it alone breaks the row, or None if that is unsettled.
    kinds: dict[str, bool | None] = {}
    words: int  # in `original`
    queries: int = 0
    progress: list[list[int]] = []  # [queries, words changed] at each smaller success within the cap
    front: list[FrontMember] = []
    near_miss: FrontMember | None = None  # of a failure, the edited text that came closest to a flip
    unanswered: int = 0  # edited texts that got no class
    proven_minimal: bool = False
    replayed: bool = False  # whether the success is a baseline's fault that the fresh search missed
    seconds: float = 0.0
    error: str | None = None

    @property
    def key(self) -> Key:
        return self.row, self.attack

    @property
    def is_retried(self) -> bool:
        """Whether a resumed run attacks the row again: after what may have been an outage, or a rejection."""
        return self.stop_reason.ending == "unanswered" or self.stop_reason == Stop.REJECTED

    @property
    def was_attacked(self) -> bool:
        return self.status in ("success", "failure")


def as_line(content: object) -> bytes:
    # msgspec's own JSON refuses half a surrogate pair, which a user's id may hold.
    return json.dumps(msgspec.to_builtins(content), allow_nan=False).encode() + b"\n"


def read_lines[Line](path: Path, kind: type[Line]) -> Iterator[Line]:
    """Stream a JSON Lines file, leaving out a last line that a killed run did not finish."""
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.endswith(b"\n") and not line.isspace():
                try:
                    yield msgspec.convert(json.loads(line, parse_constant=_no_number), kind)
                except ValueError as error:
                    raise SetupError(f"Line {number} of {path} is damaged. Delete that line.") from error


def _no_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is no number in JSON.")


def read_records(folder: str | Path) -> Iterator[Record]:
    """Stream a run's records in the order in which they finished."""
    return read_lines(Path(folder) / RESULTS, Record)
