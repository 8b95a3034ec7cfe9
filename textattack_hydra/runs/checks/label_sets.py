"""Matching a file's lists of labels to a multi-label model's classes, and noticing when they do not fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from textattack_hydra.errors import SetupError
from textattack_hydra.messages import few
from textattack_hydra.runs.checks.labels import Labels
from textattack_hydra.runs.checks.shortcuts import Answers
from textattack_hydra.victims.classes import NONE, Classes, class_key
from textattack_hydra.victims.label_sets import joined, listed_names, members

# A label belongs to another class if it correlates this much better with it, and by this many errors.
CLEAR_GAIN, CLEAR_ERRORS = 0.25, 2.5
LEAST_ROWS = 3  # with a label, below which a correlation says nothing
CLEAR_FIT = 0.2  # the mean correlation at which the rows bear out a guess at the classes' names


@dataclass(frozen=True)
class LabelSets(Labels):
    """A row's class is its whole set of labels."""

    evade: str | None = None
    are_marks: bool = False  # whether each list has a 0 or 1 for every class

    @classmethod
    def of_file(
        cls, classes: Classes, label_map: Mapping[Any, Any] | None, cells: Sequence[str]
    ) -> LabelSets:
        """A label that is mapped to `(none)` is passed over."""
        renamed = {
            class_key(str(label)): NONE if name == NONE else classes.required(name, "--label-map")
            for label, name in (label_map or {}).items()
        }
        lists = [list(map(class_key, listed_names(cell, classes))) for cell in cells if cell]
        are_marks = all(len(names) == len(classes.names) and set(names) <= {"0", "1"} for names in lists)
        return cls(classes, renamed, are_marks=are_marks and bool(lists))

    def class_of(self, label: str | None) -> str | None:
        found = self._found(label).values()
        return None if label is None or None in found else joined(set(map(str, found)), self.classes.names)

    def unknown(self, label: str | None) -> list[str]:
        return [name for name, found in self._found(label).items() if found is None]

    def required(self, label: object, option: str) -> str:
        return super().class_of(str(label)) or self.classes.required(label, option)

    def target(self, target: Any) -> None:
        if target is not None:
            raise SetupError("--target does not go with a multi-label model. --evade names a label to lose.")

    def members(self, name: str) -> list[str]:
        return members(name)

    def decisive(self, name: str | None) -> str | None:
        if self.evade is None or name is None:
            return name
        return self.evade if self.evade in members(name) else NONE

    def ignoring(self, names: Sequence[str]) -> LabelSets:
        return replace(self, renamed={**self.renamed, **{class_key(name): NONE for name in names}})

    def _found(self, label: str | None) -> dict[str, str | None]:
        names = listed_names(label or "", self.classes)
        if self.are_marks:
            marks = zip(self.classes.names, names, strict=False)
            return {name: name for name, mark in marks if class_key(mark) == "1"}
        kept = (name for name in names if self.renamed.get(class_key(name)) != NONE)
        return {name: Labels.class_of(self, name) for name in kept}


def unknown_labels(labels: LabelSets, answers: Answers) -> str | None:
    labelled = [row.label for row in answers if listed_names(row.label or "", labels.classes)]
    unknown = [names for label in labelled if (names := labels.unknown(label))]
    if 2 * len(unknown) <= len(labelled):
        return None
    return (
        f"The labels do not fit the model's classes, which are {few(labels.classes.names)}: {len(unknown)} "
        f"of {len(labelled)} labelled rows have others, such as {few(sorted(set().union(*unknown)))}. "
        f"Rename them with --label-map, where LABEL={NONE} passes one over."
    )


def crossed_labels(labels: LabelSets, answers: Answers) -> str | None:
    """Whether some labels follow each other's outputs clearly better than their own."""
    fit, rows = _correlations(labels, answers)
    least, names = max(CLEAR_GAIN, CLEAR_ERRORS / math.sqrt(max(rows, 1))), labels.classes.names
    pairs = [
        f"{names[label]!r} goes with the model's {names[output]!r}"
        for label, output in zip(*linear_sum_assignment(fit, maximize=True), strict=True)
        if fit[label, output] - max(0, fit[label, label]) > least
    ]
    if not pairs:
        return None
    return (
        f"The labels do not fit the model's classes: the file's {few(pairs)}. Check the order of --classes, "
        "or use --label-map."
    )


def is_borne_out(labels: LabelSets, answers: Answers) -> bool:
    own = _correlations(labels, answers)[0].diagonal()
    return bool(own.any() and own[own != 0].mean() >= CLEAR_FIT) and not crossed_labels(labels, answers)


def _correlations(labels: LabelSets, answers: Answers) -> tuple[np.ndarray, int]:
    """Of each label in the file with each of the model's outputs, and the number of rows behind them."""
    names, truth, said = labels.classes.names, [], []
    for row, answer in answers.items():
        if (label := labels.class_of(row.label)) is not None:
            scores = answer.scores or dict.fromkeys(members(answer.label), 1.0)
            truth.append([name in members(label) for name in names])
            said.append([scores.get(name, 0.0) for name in names])
    if not truth:
        return np.zeros((len(names), len(names))), 0
    is_common = np.sum(truth, axis=0) >= LEAST_ROWS
    return _standardised(np.array(truth) & is_common).T @ _standardised(np.array(said)), len(truth)


def _standardised(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return np.asarray(centred / np.where(lengths > 1e-9, lengths, np.inf))
