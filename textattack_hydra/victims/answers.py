"""Reading whatever a model returns. Each row is read alone, so its batch never changes it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textattack_hydra.errors import SetupError, VictimError

# Rounded or half-precision probabilities miss 1 by up to this much.
SUM_TOLERANCE = 0.05


class Answer(NamedTuple):
    label: int | None  # None: the model named no class, which is never a success
    probabilities: Sequence[float] | None = None

    @property
    def is_graded(self) -> bool:
        """Whether it says more than its label does."""
        return self.probabilities is not None and any(0 < p < 1 for p in self.probabilities)


def same_answer(one: Answer, other: Answer, tolerance: float = 0.02) -> bool:
    """Batches of another shape move a model's scores a little."""
    pairs = zip(one.probabilities or (), other.probabilities or (), strict=False)
    return one.label == other.label and all(abs(a - b) < tolerance for a, b in pairs)


def class_key(name: object) -> str:
    return str(name).strip().casefold()


class Classes:
    """A model's class names. Where none are declared, the names that it answers with are collected."""

    def __init__(self, names: Sequence[object] | None = None, complete: bool = True) -> None:
        self.declared = names is not None and complete
        self.ordered = True  # whether a number from outside can stand for a class
        self._by_place = True  # whether one from the model can
        self._places = 0  # that it has answered with
        self.names = [] if names is None else [str(name) for name in names]
        self._numbers = {class_key(name): number for number, name in enumerate(self.names)}
        if len(self._numbers) < len(self.names):
            raise SetupError(f"The class names {self.names} repeat, letter case aside.")

    def find(self, name: object) -> int | None:
        return self._numbers.get(class_key(name))

    def number(self, name: str) -> int:
        number = self.find(name)
        if number is not None:
            return number
        if name.strip().isdecimal() and self._by_place:
            self._places = max(self._places, int(name) + 1)
            return int(name)
        if self.declared:
            raise VictimError(f"The model answered {name!r}, which is not one of the classes {self.names}.")
        if not self.names and not self._places:
            self.ordered = self._by_place = False
        for new in [*map(str, range(len(self.names), self._places)), name.strip()]:  # numbers stay taken
            self._numbers[class_key(new)] = len(self.names)
            self.names.append(new)
        return len(self.names) - 1

    def name(self, number: int) -> str:
        return self.names[number] if number < len(self.names) else str(number)


def read_answers(reply: Any, expected: int, classes: Classes) -> list[Answer]:
    """Turn a batch of scores, labels or names into one answer a text."""
    reply = _plain(getattr(reply, "logits", reply))
    if isinstance(reply, str | Mapping) or not hasattr(reply, "__len__"):
        reply = [reply]
    elif expected == 1 and len(reply) > 1 and all(isinstance(x, float | np.floating) for x in reply):
        reply = [reply]  # one text's scores, squeezed
    if len(reply) != expected:
        raise VictimError(f"Expected {expected} answers from the model, one a text, and got {len(reply)}.")
    if isinstance(reply, np.ndarray) and reply.ndim == 2 and reply.dtype.kind == "f":
        answers = _read_scores(reply)
    else:
        answers = [_read_row(_plain(row), classes) for row in reply]
    if classes.declared:
        _check_classes(answers, classes.names)
    return answers


def _check_classes(answers: list[Answer], names: list[str]) -> None:
    for label, probabilities in answers:
        if probabilities is not None and len(probabilities) != len(names):
            raise VictimError(f"Expected a score for each of {names}, and got {len(probabilities)} scores.")
        if label is not None and label >= len(names):
            raise VictimError(f"Expected one of the classes {names}, and got class number {label}.")


def _plain(value: Any) -> Any:
    if hasattr(value, "detach"):  # a torch tensor; NumPy has no bfloat16
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array if array.ndim else array.item()
    return value


def _read_row(row: Any, classes: Classes) -> Answer:
    if isinstance(row, Answer):
        return row
    if row is None:
        return Answer(None)
    if isinstance(row, str):
        return Answer(classes.number(row) if row.strip() else None)
    if isinstance(row, int):
        number = classes.find(row)  # classes such as -1 and 1, or 1 to 5
        if number is None and row < 0:
            raise VictimError(f"Expected a class number from 0 up, and got {row}. Name the model's classes.")
        return Answer(classes.number(str(int(row))) if number is None else number)
    if isinstance(row, Mapping):
        return _read_named_scores(row, classes)
    if isinstance(row, list) and row and all(isinstance(item, Mapping) and "label" in item for item in row):
        return _read_named_scores({item["label"]: item.get("score") for item in row}, classes)
    try:
        scores = np.array(row, ndmin=1)
    except ValueError:
        scores = np.array([])
    if scores.ndim != 1 or not scores.size or scores.dtype.kind not in "fiub":
        raise VictimError(f"Expected scores, a class number or a class name, and got {row!r:.200}.")
    if scores.size == 1 and scores.dtype.kind != "f":
        return _read_row(int(scores[0]), classes)
    return _read_scores(scores[None])[0]


def _read_named_scores(row: Mapping[Any, Any], classes: Classes) -> Answer:
    if "label" in row:  # a pipeline's top class, whose score alone does not rank the others
        return _read_row(row["label"], classes)
    numbers = [classes.number(str(name)) for name in row]
    if len(numbers) < 2 or sorted(numbers) != list(range(len(numbers))):
        raise VictimError(f"Expected a score for every class, and got {row!r:.200}.")
    return _read_row([score for _, score in sorted(zip(numbers, row.values(), strict=True))], classes)


def _read_scores(rows: np.ndarray) -> list[Answer]:
    scores = rows.astype(np.float64)
    top = scores.max(axis=1, keepdims=True)  # NaN if any is; minus infinity is a fair log-probability
    if not np.isfinite(top).all():
        raise VictimError(f"Expected finite scores, and got {scores[~np.isfinite(top[:, 0])][0].tolist()}.")
    if scores.shape[1] == 1:
        if scores.min() < 0 or scores.max() > 1:
            raise SetupError(
                "One score a text must be the probability of class 1, and the model gave "
                f"{scores.flat[np.abs(scores - 0.5).argmax()]:g}. Apply a sigmoid to a logit, return a "
                "score for each class, or return labels as integers."
            )
        scores = np.hstack([1 - scores, scores])
    else:
        are_probabilities = (scores.min(axis=1) >= 0) & (np.abs(scores.sum(axis=1) - 1) <= SUM_TOLERANCE)
        scores = np.where(are_probabilities[:, None], scores, np.exp(scores - top))
        scores /= scores.sum(axis=1, keepdims=True)
    return list(map(Answer, scores.argmax(axis=1).tolist(), scores.tolist()))
