"""Matching a file's labels to a model's classes, and noticing when they do not fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Classes, class_key

# Another mapping is called the right one if it gets this many more rows right, and this share more.
CLEAR_GAIN_ROWS = 2
CLEAR_GAIN = 0.15

Seen = Sequence[tuple[str, int]]  # a row's label, and the class that the model gave it


@dataclass(frozen=True)
class Labels:
    classes: Classes
    count: int  # of the model's classes, as far as they are known
    renamed: Mapping[str, str]

    def number(self, label: str) -> int | None:
        """The class that a label stands for, or None if the model has no such class."""
        return self.class_number(self.renamed.get(class_key(label), label))

    def class_number(self, name: object) -> int | None:
        """A class by its name, or by its place where the classes have an order and no numbers as names."""
        names, key = self.classes.names, class_key(name)
        if (number := self.classes.find(key)) is not None:
            return number
        has_places = not names or (self.classes.ordered and not all(n.lstrip("-").isdecimal() for n in names))
        return int(key) if has_places and key.isdecimal() and int(key) < self.count else None

    def target(self, target: Any, labels_in_use: set[int]) -> Any:
        """A `target` setting in class numbers."""
        if not isinstance(target, Mapping):
            return None if target is None else self.required(target, "--target")
        mapping = {
            self.required(label, "--target"): [
                self.required(choice, "--target")
                for choice in (choices if isinstance(choices, list | tuple) else str(choices).split("|"))
            ]
            for label, choices in target.items()
        }
        if missing := labels_in_use - mapping.keys():
            raise SetupError(f"--target has no entry for the class {self.classes.name(min(missing))!r}.")
        return mapping

    def show(self, mapping: Mapping[str, int]) -> str:
        return ",".join(f"{label}={self.classes.name(number)}" for label, number in sorted(mapping.items()))

    def required(self, name: object, option: str) -> int:
        if (number := self.class_number(name)) is None:
            known = [self.classes.name(number) for number in range(self.count)]
            raise SetupError(f"{option} names {name!r}, which is not among the model's classes {known}.")
        return number


def match_labels(classes: Classes, count: int, label_map: Mapping[Any, Any] | None, seen: Seen) -> Labels:
    """A model whose classes have no names takes the labels that fit them best as their names."""
    labels = Labels(classes, count, {class_key(key): str(name) for key, name in (label_map or {}).items()})
    for name in labels.renamed.values():
        labels.required(name, "--label-map")
    if seen and not classes.names and not label_map and not any(label.isdecimal() for label, _ in seen):
        fitting = {number: label for label, number in best_mapping(seen, count).items()}
        if len(fitting) < 2:
            raise SetupError(
                f"The labels are names, the model's {count} classes have none, and the rows do not show "
                "which is which. Give the names in the model's order with --classes."
            )
        names = [fitting.get(number, str(number)) for number in range(count)]
        return Labels(Classes(names, complete=False), count, {})
    return labels


def best_mapping(seen: Seen, count: int) -> dict[str, int]:
    """The one-to-one mapping under which the model gets the most rows right."""
    spellings = {class_key(label): label for label, _ in reversed(seen)}
    keys = sorted(spellings)
    agreement = np.zeros((len(keys), count))
    for (key, number), rows in Counter((class_key(label), number) for label, number in seen).items():
        agreement[keys.index(key), number] = rows
    pairs = zip(*linear_sum_assignment(agreement, maximize=True), strict=True)
    return {spellings[keys[row]]: int(column) for row, column in pairs}


def misfit(labels: Labels, seen: Seen) -> str | None:
    """Why the labels cannot be meant as they are being read, if there is a reason."""
    fitting = best_mapping(seen, labels.count)
    by_key = {class_key(label): number for label, number in fitting.items()}
    right = sum(labels.number(label) == number for label, number in seen)
    could = sum(by_key.get(class_key(label)) == number for label, number in seen)
    known = any(labels.number(label) is not None for label, _ in seen)
    if known and could - right < max(CLEAR_GAIN_ROWS, CLEAR_GAIN * len(seen)):
        return None
    return (
        f"The labels do not fit the model's classes. As they stand, it gets {right} of {len(seen)} rows "
        f"right; it would get {could} with --label-map '{labels.show(fitting)}'."
    )
