"""What a run has learnt of its victim, kept so that it can resume and a later run can start from it."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from textattack_hydra.files.atomic import replacing
from textattack_hydra.learning.lessons import Lesson
from textattack_hydra.store.records import as_line, read_lines

LESSONS = "lessons.jsonl"
INHERITED = -1  # the wave of the lessons that come from another run
# Only the latest lessons are kept, so that neither time nor memory grows with the run.
MOST_LESSONS, MOST_ANSWERS = 1000, 16_000


class Entry(msgspec.Struct, frozen=True, array_like=True):
    attack: str
    wave: int
    row: int
    lesson: Lesson


class Notebook:
    """A folder's lessons, for the run that holds its lock."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LESSONS
        self._entries = {_key(entry): entry for entry in read_lines(self._path, Entry)}
        self._rewrite()  # a killed run may have left half a line

    def inherit(self, folder: Path, attack: str) -> None:
        earlier = sorted(read_lines(folder / LESSONS, Entry), key=lambda each: (each.wave, each.row))
        entries = (Entry(attack, INHERITED, number, each.lesson) for number, each in enumerate(earlier))
        self._entries |= {_key(entry): entry for entry in entries}
        self._rewrite()

    def add(self, entry: Entry) -> None:
        self._entries[_key(entry)] = entry
        with self._path.open("ab") as file:
            file.write(as_line(entry))

    def before(self, attack: str, wave: int) -> list[Entry]:
        """The latest from earlier waves, in an order that owes nothing to which row finished first."""
        keys = sorted(key for key in self._entries if key[0] == attack and key[1] < wave)
        kept = _how_many_fit(self._entries[key].lesson for key in reversed(keys))
        if stale := keys[: len(keys) - kept]:
            for key in stale:
                del self._entries[key]
            self._rewrite()
        return [self._entries[key] for key in keys[len(stale) :]]

    def _rewrite(self) -> None:
        with replacing(self._path) as draft, draft.open("wb") as file:
            file.writelines(map(as_line, self._entries.values()))


def _key(entry: Entry) -> tuple[str, int, int]:
    return entry.attack, entry.wave, entry.row


def _how_many_fit(lessons: Iterable[Lesson]) -> int:
    count = answers = 0
    for lesson in lessons:
        answers += sum(len(trials.asked) for trials in lesson.trials.values())
        if count == MOST_LESSONS or answers > MOST_ANSWERS:
            break
        count += 1
    return count
