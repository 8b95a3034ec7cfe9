"""Which rows a model gets right, without attacking it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from textattack_hydra.runs.parts import open_victim
from textattack_hydra.runs.preflight import read_model
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.inputs import victim_input

ROWS_AT_ONCE = 512


class Marker:
    """Opens the model, and matches the sample's labels to its classes with the same checks as a run."""

    def __init__(self, settings: Settings, sample: Sample) -> None:
        self.victim = open_victim(settings)
        _, self.labels = read_model(settings, sample, self.victim)
        self.victim.classes = self.labels.classes

    def numbered(self, rows: Iterable[Row]) -> Iterator[tuple[Row, int]]:
        """The rows that have a text and a class, each with its class's number."""
        for row in rows:
            if row.texts[-1].strip() and (label := self.labels.number(row.label or "")) is not None:
                yield row, label

    def mark(self, rows: Iterable[Row]) -> dict[int, bool]:
        """By row number, leaving out the rows for which the model names no class."""
        known, marks = self.numbered(rows), {}
        while batch := list(islice(known, ROWS_AT_ONCE)):
            answers = self.victim.ask_each([victim_input(row.texts) for row, _ in batch])
            for (row, label), answer in zip(batch, answers, strict=True):
                if isinstance(answer, Answer) and answer.label is not None:
                    marks[row.number] = answer.label == label
        return marks
