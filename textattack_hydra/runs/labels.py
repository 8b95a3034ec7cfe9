"""Matching a file's labels to a model's classes, and noticing when they do not fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.classes import Classes, class_key

# Another mapping is called the right one if it gets this many more rows right, and this share more.
CLEAR_GAIN_ROWS = 2
CLEAR_GAIN = 0.15

Seen = Sequence[tuple[str, str]]  # a row's label, and the class that the model gave it


@dataclass(frozen=True)
class Labels:
    classes: Classes
    renamed: Mapping[str, str]

    def class_of(self, label: str | None) -> str | None:
        """The class that a label stands for, or None if the model has no such class."""
        return self.classes.find(self.renamed.get(class_key(label or ""), label or ""))

    def target(self, target: Any, classes_in_use: set[str]) -> Any:
        """A `target` setting in class names."""
        if not isinstance(target, Mapping):
            return None if target is None else self.classes.required(target, "--target")
        mapping = {
            self.classes.required(label, "--target"): [
                self.classes.required(choice, "--target")
                for choice in (choices if isinstance(choices, list | tuple) else str(choices).split("|"))
            ]
            for label, choices in target.items()
        }
        if missing := classes_in_use - mapping.keys():
            raise SetupError(f"--target has no entry for the class {min(missing)!r}.")
        return mapping


def match_labels(classes: Classes, label_map: Mapping[Any, Any] | None, seen: Seen) -> Labels:
    """A model whose classes have no names takes the labels that fit them best as their names."""
    renamed = {
        class_key(str(key)): classes.required(name, "--label-map") for key, name in (label_map or {}).items()
    }
    is_unnamed = not classes.complete and all(map(str.isdecimal, classes.names))
    if seen and is_unnamed and not renamed and not any(label.isdecimal() for label, _ in seen):
        fitting = {name: label for label, name in best_mapping(seen, classes).items()}
        if len(fitting) < 2:
            raise SetupError(
                f"The labels are names, the model's {len(classes.names)} classes have none, and the rows do "
                "not show which is which. Give the names in the model's order with --classes."
            )
        classes = Classes(tuple(fitting.get(name, name) for name in classes.names))
    return Labels(classes, renamed)


def best_mapping(seen: Seen, classes: Classes) -> dict[str, str]:
    """The one-to-one mapping of labels to classes under which the model gets the most rows right."""
    spellings = {class_key(label): label for label, _ in reversed(seen)}
    keys = sorted(spellings)
    agreement = np.zeros((len(keys), len(classes.names)))
    for (key, name), rows in Counter((class_key(label), name) for label, name in seen).items():
        agreement[keys.index(key), classes.names.index(name)] = rows
    pairs = zip(*linear_sum_assignment(agreement, maximize=True), strict=True)
    return {spellings[keys[row]]: classes.names[column] for row, column in pairs}


def misfit(labels: Labels, seen: Seen) -> str | None:
    """Why the labels cannot be meant as they are being read, if there is a reason."""
    fitting = best_mapping(seen, labels.classes)
    by_key = {class_key(label): name for label, name in fitting.items()}
    right = sum(labels.class_of(label) == name for label, name in seen)
    could = sum(by_key.get(class_key(label)) == name for label, name in seen)
    known = any(labels.class_of(label) is not None for label, _ in seen)
    if known and could - right < max(CLEAR_GAIN_ROWS, CLEAR_GAIN * len(seen)):
        return None
    pairs = ",".join(f"{label}={name}" for label, name in sorted(fitting.items()))
    return (
        f"The labels do not fit the model's classes. As they stand, it gets {right} of {len(seen)} rows "
        f"right; it would get {could} with --label-map '{pairs}'."
    )
