"""Handing out a run's jobs in fixed waves of rows, between which the learning attacks refit their sketches.

A row's sketch depends only on the waves before its own, so resuming, workers and batch sizes change nothing.
"""

import sys
import time
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path

import msgspec

from textattack_hydra.catalogue import learns
from textattack_hydra.learning.lessons import Lesson
from textattack_hydra.learning.sketch import Sketch
from textattack_hydra.learning.words import words_of
from textattack_hydra.runs.checks.setup import Plan
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.scheduling.runner import Job, Taught
from textattack_hydra.store.lessons import INHERITED, Entry, Notebook
from textattack_hydra.store.records import Key, Record

FIRST_WAVES, LATER_WAVES = (8, 16, 24, 32, 48, 64, 128), 256  # rows
MOST_TEXTS = 3000  # of the file, that a sketch reads


class Waves:
    def __init__(
        self, sample: Sample, plan: Plan, done: Collection[Key], out: Path, learn_from: Path | None
    ) -> None:
        self._sample, self._attacks, self._done = sample, plan.attacks, done
        self._waves = enumerate(_in_waves(iter(sample)))
        self._ready: deque[Job] = deque()
        # Each one's wave, and its share of the fit's seconds.
        self._awaited: dict[Key, tuple[int, float]] = {}
        self.width = FIRST_WAVES[0] if any(map(learns, plan.attacks)) else sys.maxsize  # jobs in this wave
        if learners := [name for name in plan.attacks if learns(name)]:
            self._notebook, self._texts = Notebook(out), _labelled_texts(sample, plan)
            begun = {name for _, name in done}
            for name in learners:
                if learn_from and name not in begun:
                    self._notebook.inherit(learn_from, name)

    def take(self, count: int) -> list[Job]:
        """Fewer while a wave that teaches the next is still under way."""
        while len(self._ready) < count and not self._awaited and (wave := next(self._waves, None)):
            self._open(*wave)
        return [self._ready.popleft() for _ in range(min(count, len(self._ready)))]

    def note(self, record: Record) -> Record:
        """Keeps the lesson of a finished job, and gives the record to write after it."""
        if record.key not in self._awaited:
            return record
        wave, seconds = self._awaited.pop(record.key)
        fields = msgspec.structs.asdict(record)
        fields["seconds"] = round(record.seconds + seconds, 5)
        if isinstance(record, Taught):
            self._notebook.add(Entry(record.attack, wave, record.row, fields.pop("lesson")))
        return Record(**fields)

    def _open(self, wave: int, rows: list[Row]) -> None:
        left = [(row, name) for row in rows for name in self._attacks if (row.number, name) not in self._done]
        sketches = {}
        for name in filter(learns, dict.fromkeys(name for _, name in left)):
            began = time.perf_counter()
            sketches[name] = self._sketch(name, wave, rows)
            share = (time.perf_counter() - began) / len(rows)
            self._awaited |= {(row.number, name): (wave, share) for row, each in left if each == name}
            self.width = len(left)
        earlier = self._sample.earlier
        self._ready += (Job(row, name, earlier.get(row.number), sketches.get(name)) for row, name in left)

    def _sketch(self, attack: str, wave: int, rows: Sequence[Row]) -> Sketch:
        """Without another run's on these very rows: a fresh search must not be a replay of its faults."""
        texts = {tuple(words_of(row.texts[-1])) for row in rows}
        entries = self._notebook.before(attack, wave)
        kept = [each for each in entries if each.wave != INHERITED or tuple(each.lesson.words) not in texts]
        return Sketch(self._texts, [each.lesson for each in kept], any(e.wave == INHERITED for e in kept))


def _in_waves(rows: Iterator[Row]) -> Iterator[list[Row]]:
    for size in chain(FIRST_WAVES, repeat(LATER_WAVES)):
        if not (wave := list(islice(rows, size))):
            return
        yield wave


def _labelled_texts(sample: Sample, plan: Plan) -> list[Lesson]:
    named = ((row, plan.labels.class_of(row.label)) for row in sample.wider(MOST_TEXTS) if row.label)
    return [
        Lesson(words_of(row.texts[-1]), dict.fromkeys(plan.labels.members(name), 1.0))
        for row, name in named
        if name is not None
    ]
