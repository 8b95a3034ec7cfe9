"""Which rows a run attacks, and the few of them that its checks try first."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from os import stat
from os.path import expanduser, isfile

from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.runs.rows import Row, Rows
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.words import find_words

PROBE_ROWS = 100
PROBE_ROWS_A_LABEL = 10
MOST_LABELS = 20_000
MOST_EXTRA_ROWS = 300
LONGEST_ROWS = 2


class Sample:
    """Rows are drawn by a rank that the seed gives each, so a smaller sample is part of a larger one."""

    def __init__(self, rows: Rows, settings: Settings, left_out: Container[int] = ()) -> None:
        self.rows, self._settings, self._left_out = rows, settings, left_out
        self.probe: list[Row] = []  # a fair sample, also of the rows beyond --rows
        self._count, ranks, longest = 0, [], list[Row]()
        self._stamp = _stamp(rows)
        by_label: dict[str | None, list[Row]] = defaultdict(list)
        for row in self._eligible(rows):
            self._count += 1
            self._keep(self.probe, row, PROBE_ROWS)
            self._keep(by_label[row.label], row, PROBE_ROWS_A_LABEL)
            longest = heapq.nlargest(
                LONGEST_ROWS, [*longest, row], key=lambda each: sum(map(len, each.texts))
            )
            if settings.rows:
                ranks.append(self._rank(row))
                if len(ranks) > 4 * settings.rows:
                    ranks = heapq.nsmallest(settings.rows, ranks)
            if len(by_label) > MOST_LABELS:
                raise SetupError(
                    f"The column {rows.columns.label!r} has more different values than the limit of "
                    f"{MOST_LABELS:,} classes. Name the right one with --label-column."
                )
        if not self._count:
            raise SetupError(f"No row of {settings.data} is within --min-words and --max-words.")
        self.eligible, self.labels = self._count, [label for label in by_label if label is not None]
        self._count = min(self._count, settings.rows or self._count)
        self._last_rank = sorted(ranks)[self._count - 1] if ranks else None
        self.probe = heapq.nsmallest(PROBE_ROWS, self.probe, key=self._rank)
        # Rare labels must be seen too, or their mapping would go unchecked.
        each = max(1, min(PROBE_ROWS_A_LABEL, 2 * PROBE_ROWS // len(by_label)))
        rare = (row for kept in by_label.values() for row in heapq.nsmallest(each, kept, key=self._rank))
        extra = dict.fromkeys([*longest, *heapq.nsmallest(MOST_EXTRA_ROWS, rare, key=self._rank)])
        self.extra = [row for row in extra if row not in self.probe]

    def narrow(self, keeps: Callable[[Row], bool]) -> None:
        """Draw again, among the rows that `keeps` accepts."""
        left_out = {row.number for row in self.rows if row.number in self._left_out or not keeps(row)}
        vars(self).update(vars(Sample(self.rows, self._settings, left_out)))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Row]:
        last = self._last_rank
        for row in self._eligible(row for row in self.rows if last is None or self._rank(row) <= last):
            if _stamp(self.rows) != self._stamp:
                raise RunHalted(f"{self.rows.table.source} changed during the run. Restore it to go on.")
            yield row

    def _eligible(self, rows: Iterable[Row]) -> Iterator[Row]:
        low, high = self._settings.min_words, self._settings.max_words
        for row in rows:
            if row.number in self._left_out:
                continue
            if low or high:
                words = len(find_words(row.texts[-1]))
                if not (low or 0) <= words <= (high or words):
                    continue
            yield row

    def _rank(self, row: Row) -> bytes:
        return hashlib.blake2b(f"{self._settings.seed} {row.number}".encode(), digest_size=8).digest()

    def _keep(self, kept: list[Row], row: Row, limit: int) -> None:
        kept.append(row)
        if len(kept) > 4 * limit:
            kept[:] = heapq.nsmallest(limit, kept, key=self._rank)


def _stamp(rows: Rows) -> tuple[int, int] | None:
    """The rows are streamed, so a file that is saved again would mix two versions in one run."""
    path = expanduser(rows.table.source)
    return (stat(path).st_size, stat(path).st_mtime_ns) if isfile(path) else None
