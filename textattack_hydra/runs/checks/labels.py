"""Matching a file's labels to a model's classes, and noticing when they do not fit."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from textattack_hydra.errors import SetupError
from textattack_hydra.messages import MOST_LISTED, few
from textattack_hydra.victims.classes import Classes, class_key

# Another mapping is called the right one if it gets this many more rows right, and this share more.
CLEAR_GAIN_ROWS = 2
CLEAR_GAIN = 0.15
CLEAR_FIT = 0.25  # the accuracy above chance at which the rows show which unnamed class is which

Seen = Sequence[tuple[str, str]]  # a row's label, and the class that the model gave it


@dataclass(frozen=True)
class Labels:
    classes: Classes
    renamed: Mapping[str, str]

    @classmethod
    def of(cls, classes: Classes, label_map: Mapping[Any, Any] | None) -> Labels:
        pairs = (label_map or {}).items()
        return cls(
            classes, {class_key(str(key)): classes.required(name, "--label-map") for key, name in pairs}
        )

    def class_of(self, label: str | None) -> str | None:
        """The class that a label stands for, or None if the model has no such class."""
        return self.classes.find(self.renamed.get(class_key(label or ""), label or ""))

    def members(self, name: str) -> list[str]:
        """The model's classes that a row's class consists of."""
        return [name]

    def is_among(self, name: str, aimed_at: Sequence[str]) -> bool:
        return any(member in aimed_at for member in self.members(name))

    def decisive(self, name: str | None) -> str | None:
        """The part of a class that an answer must have right."""
        return name

    def is_right(self, label: str | None, answered: str | None) -> bool:
        return self.decisive(self.class_of(label)) == self.decisive(answered)

    def required(self, label: object, option: str) -> str:
        return self.class_of(str(label)) or self.classes.required(label, option)

    def target(self, target: Any) -> Any:
        """A `target` setting in class names."""
        if not isinstance(target, Mapping):
            return None if target is None else self.required(target, "--target")
        return {
            self.required(label, "--target"): [
                self.required(choice, "--target")
                for choice in (choices if isinstance(choices, list | tuple) else str(choices).split("|"))
            ]
            for label, choices in target.items()
        }


def fitted_names(classes: Classes, seen: Seen, labels: Sequence[str]) -> Classes:
    """Names for a model's unnamed classes, from the labels that fit them best.

    A weak model on a hard file fits the wrong way round, so the fit must be clear, or else agree with the
    alphabetical order in which most libraries number classes.
    """
    fitting = best_mapping(seen, classes)
    accuracy = _rows_right(fitting, seen) / len(seen)
    alphabetical = dict(zip(sorted(filter(None, labels)), classes.names, strict=False))
    if len(alphabetical) == len(classes.names) == len(set(map(class_key, labels)) - {""}) and (
        _rows_right(alphabetical, seen) == _rows_right(fitting, seen)
    ):
        fitting = alphabetical  # it also places the classes that no checked row was given
    in_order = sorted(fitting, key=lambda label: int(fitting[label]))
    is_clear = accuracy >= 1 / len(classes.names) + CLEAR_FIT or in_order == sorted(in_order)
    if len(fitting) < 2 or not is_clear:
        raise SetupError(
            f"The labels are names, the model's {len(classes.names)} classes have none, and the rows do not "
            "show which is which. Give the names in the model's order with --classes."
        )
    label_of = {name: label for label, name in fitting.items()}
    return Classes(tuple(label_of.get(name, name) for name in classes.names))


def guessed_names(classes: Classes) -> str:
    return f"The model's classes have no names. In its order, they are taken to be {few(classes.names)}."


def best_mapping(seen: Seen, classes: Classes) -> dict[str, str]:
    """The one-to-one mapping of labels to classes under which the model gets the most rows right."""
    spellings = {class_key(label): label for label, _ in reversed(seen)}
    keys = sorted(spellings)
    agreement = np.zeros((len(keys), len(classes.names)))
    for (key, name), rows in Counter((class_key(label), name) for label, name in seen).items():
        agreement[keys.index(key), classes.names.index(name)] = rows
    pairs = zip(*linear_sum_assignment(agreement, maximize=True), strict=True)
    return {spellings[keys[row]]: classes.names[column] for row, column in pairs}


def misfit(labels: Labels, seen: Seen, were_named: bool) -> str | None:
    """Why the labels cannot be meant as they are being read. A class that is matched by name is believed."""

    def is_believed(label: str) -> bool:
        name = labels.class_of(label)
        by_name = name is not None and class_key(name) == class_key(label)
        return class_key(label) in labels.renamed or (by_name and (were_named or not label.isdecimal()))

    if all(is_believed(label) for label, _ in seen):
        return None
    fitting = best_mapping(seen, labels.classes)
    right, could = sum(labels.class_of(label) == name for label, name in seen), _rows_right(fitting, seen)
    known = any(labels.class_of(label) is not None for label, _ in seen)
    if known and could - right < max(CLEAR_GAIN_ROWS, CLEAR_GAIN * len(seen)):
        return None
    pairs = [f"{label}={name}" for label, name in sorted(fitting.items()) if labels.class_of(label) != name]
    more = f", and {len(pairs) - MOST_LISTED} more pairs" if len(pairs) > MOST_LISTED else ""
    return (
        f"The labels do not fit the model's classes. As they stand, it gets {right} of {len(seen)} rows "
        f"right; it would get {could} with --label-map {shlex.quote(','.join(pairs[:MOST_LISTED]))}{more}."
    )


def _rows_right(mapping: Mapping[str, str], seen: Seen) -> int:
    by_key = {class_key(label): name for label, name in mapping.items()}
    return sum(by_key.get(class_key(label)) == name for label, name in seen)
