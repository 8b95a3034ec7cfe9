"""Which rows a model gets right, without attacking it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from textattack_hydra.runs.checks.labels import Labels
from textattack_hydra.runs.checks.mistakes import Objections
from textattack_hydra.runs.checks.model import read_model
from textattack_hydra.runs.loading import open_victim
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.answers import victim_input
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.victim import Victim

ROWS_AT_ONCE = 512


class Accuracy:
    """Opens the model, and matches the sample's labels to its classes with the same checks as a run."""

    def __init__(self, settings: Settings, sample: Sample, ledger: Ledger) -> None:
        model = read_model(settings, sample, open_victim(settings, ledger), Objections(settings.trust_setup))
        self.labels, self.gives_scores = model.labels, model.gives_scores
        self.victim = replace(model.victim, purpose="accuracy")

    def labelled(self, rows: Iterable[Row]) -> Iterator[tuple[Row, str]]:
        """The rows that have a text and a class, each with its class."""
        for row in rows:
            if row.texts[-1].strip() and (label := self.labels.class_of(row.label)) is not None:
                yield row, label

    def by_row(self, rows: Iterable[Row]) -> dict[int, bool]:
        """Whether each is right, leaving out the rows for which the model names no class."""
        return {row: label == given for row, (label, given) in self.answers(rows).items()}

    def answers(self, rows: Iterable[Row]) -> dict[int, tuple[str | None, str | None]]:
        """By row, its own class and the one that the model gives it."""
        return dict(answers_to(self.labelled(rows), self.victim, self.labels))


def answers_to(
    labelled: Iterator[tuple[Row, str | None]], victim: Victim, labels: Labels
) -> Iterator[tuple[int, tuple[str | None, str | None]]]:
    """As they come, so that a caller can keep those that were paid for before a halt."""
    while batch := list(islice(labelled, ROWS_AT_ONCE)):
        answers = victim.ask_exactly([victim_input(row.texts) for row, _ in batch])
        for (row, label), answer in zip(batch, answers, strict=True):
            if answer.label is not None:
                yield row.number, (labels.decisive(label), labels.decisive(answer.label))
