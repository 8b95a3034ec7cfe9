"""Which rows a run attacks, and the few of them that its checks try first."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from os import stat
from os.path import expanduser, isfile

from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.runs.baseline import Earlier
from textattack_hydra.runs.rows import Row, Rows
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.classes import class_key

PROBE_ROWS = 100
PROBE_ROWS_A_LABEL = 10
MOST_LABELS = 20_000
MOST_EXTRA_ROWS = 300
LONGEST_ROWS = 2
CLEAN_ROWS_A_LABEL = 20  # enough to show a lost class among a hundred


class Sample:
    """Rows are drawn by a rank that the seed gives each, so a smaller sample is part of a larger one."""

    def __init__(
        self, rows: Rows, settings: Settings, left_out: Container[int] = (), baseline: Earlier | None = None
    ) -> None:
        self.rows, self._settings, self._left_out, self.baseline = rows, settings, left_out, baseline
        if settings.per_class and not rows.columns.label:
            raise SetupError(f"--per-class needs labels, and {rows.table.source} has no label column.")
        if baseline:
            baseline.find_rows(rows)
        self.earlier = baseline.records if baseline else {}  # by row: their faults are tried again
        self.probe: list[Row] = []  # a fair sample, also of the rows beyond --rows
        self._stamp, longest = _stamp(rows), list[Row]()
        by_label: dict[str | None, list[Row]] = defaultdict(list)
        for row in self._eligible(rows):
            self._keep(self.probe, row, PROBE_ROWS)
            self._keep(by_label[row.label], row, PROBE_ROWS_A_LABEL)
            longest = heapq.nlargest(LONGEST_ROWS, [*longest, row], key=lambda each: each.characters)
            if len(by_label) > MOST_LABELS:
                raise SetupError(
                    f"The column {rows.columns.label!r} has more different values than the limit of "
                    f"{MOST_LABELS:,} classes. Name the right one with --label-column."
                )
        if not by_label:
            raise SetupError(f"No row of {settings.data} is within --min-words and --max-words.")
        self.labels = [label for label in by_label if label is not None]
        self.narrow(lambda row: True)
        self.probe = heapq.nsmallest(PROBE_ROWS, self.probe, key=self._rank)
        # Rare labels must be seen too, or their mapping would go unchecked.
        each = max(1, min(PROBE_ROWS_A_LABEL, 2 * PROBE_ROWS // len(by_label)))
        rare = (row for kept in by_label.values() for row in heapq.nsmallest(each, kept, key=self._rank))
        extra = dict.fromkeys([*longest, *heapq.nsmallest(MOST_EXTRA_ROWS, rare, key=self._rank)])
        self.extra = [row for row in extra if row not in self.probe]

    def narrow(self, keeps: Callable[[Row], bool]) -> None:
        """Draw the sample again, from the rows kept. The rows that the checks try stay as they are."""
        settings, sizes = self._settings, Counter[str | None]()
        renamed = {class_key(str(label)): str(name) for label, name in (settings.label_map or {}).items()}
        limit = None if self.baseline else settings.per_class or settings.rows
        groups: dict[str, list[tuple[bytes, int]]] = defaultdict(list)
        for row in filter(keeps, self._eligible(self.rows)):
            sizes[row.label] += 1
            if not self.baseline or row.number in self.baseline.records:
                label = class_key(row.label or "") if settings.per_class else ""
                group = groups[class_key(renamed.get(label, label))]
                group.append((self._rank(row), row.number))
                if limit and len(group) > 4 * limit:
                    group[:] = heapq.nsmallest(limit, group)
        if not groups:
            raise SetupError(f"No row of {settings.data} is of the class to attack.")
        drawn = sorted(each for group in groups.values() for each in sorted(group)[:limit])
        self._drawn = {number for _, number in drawn[: settings.rows]}
        self.eligible = sizes.total()
        self.sizes = {label: size for label, size in sizes.items() if label is not None}

    def __len__(self) -> int:
        return len(self._drawn)

    def __iter__(self) -> Iterator[Row]:
        return self._numbered(self._drawn)

    def wider(self, count: int) -> list[Row]:
        """A fair sample of so many rows, whether they are attacked or not."""
        return heapq.nsmallest(count, self._eligible(self.rows), key=self._rank)

    def with_further(self, count: int | None) -> Iterator[Row]:
        """The sample and so many more rows, by default enough to judge each class. Or the baseline's rows."""
        if self.baseline:
            return self._numbered(self.baseline.asked)
        groups: dict[str | None, list[tuple[bool, bytes, int]]] = defaultdict(list)
        limit = CLEAN_ROWS_A_LABEL if count is None else len(self) + count
        for row in self._eligible(self.rows):
            group = groups[row.label if count is None else None]
            group.append((row.number not in self._drawn, self._rank(row), row.number))
            if len(group) > 4 * limit:
                group[:] = heapq.nsmallest(limit, group)
        further = {number for group in groups.values() for *_, number in heapq.nsmallest(limit, group)}
        return self._numbered(self._drawn | further)

    def _numbered(self, numbers: Container[int]) -> Iterator[Row]:
        for row in self.rows:
            if row.number in numbers:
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
