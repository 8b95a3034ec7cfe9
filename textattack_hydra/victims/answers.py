"""Reading whatever a model returns. Each row is read alone, so its batch never changes it."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.replies import UnknownShape, unwrap

Input = str | tuple[str, ...]  # a text, or the two texts of a pair
Classifier = Callable[[list[Input]], Any]

# Rounded or half-precision probabilities miss 1 by up to this much.
SUM_TOLERANCE = 0.05


class Answer(NamedTuple):
    label: str | None  # None: the model named no class, which is never a success
    scores: Mapping[str, float] | None = None  # probabilities, by class
    error: str | None = None  # why asking failed

    @property
    def is_graded(self) -> bool:
        """Whether it says more than its label does."""
        return self.scores is not None and any(0 < p < 1 for p in self.scores.values())

    def renamed(self, rename: Callable[[str], str]) -> "Answer":
        scores = self.scores and {rename(name): score for name, score in self.scores.items()}
        return self._replace(label=self.label and rename(self.label), scores=scores)

    def agrees(self, other: "Answer", tolerance: float = 0.02) -> bool:
        """Batches of another shape move a model's scores a little."""
        ours, theirs = self.scores or {}, other.scores or {}
        gaps = (abs(ours[name] - theirs[name]) for name in ours.keys() & theirs.keys())
        return self.label == other.label and all(gap < tolerance for gap in gaps)


class Decided(NamedTuple):
    """The reply of a model whose class need not be the one with the top score."""

    place: int
    scores: Sequence[float] | None = None


def victim_input(texts: Sequence[str]) -> Input:
    return texts[0] if len(texts) == 1 else tuple(texts)


def read_answers(reply: Any, expected: int, classes: Classes) -> list[Answer]:
    """Turn a batch of scores, labels or names into one answer for each text."""
    reply = _plain(getattr(reply, "logits", reply))
    if isinstance(reply, str | Mapping) or not hasattr(reply, "__len__"):
        reply = [reply]
    elif expected == 1 and len(reply) > 1 and all(isinstance(x, float | np.floating) for x in reply):
        reply = [reply]  # one text's scores, squeezed
    if len(reply) != expected:
        raise VictimError(f"Expected {expected} answers from the model, one a text, and got {len(reply)}.")
    if isinstance(reply, np.ndarray) and reply.ndim == 2 and reply.dtype.kind == "f":
        return _read_scores(reply, classes)
    return [_read_row(_plain(row), classes) for row in reply]


def _plain(value: Any) -> Any:
    if hasattr(value, "detach"):  # a torch tensor; NumPy has no bfloat16
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array if array.ndim else array.item()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _read_row(row: Any, classes: Classes) -> Answer:
    if isinstance(row, Decided):
        scores = None if row.scores is None else _read_scores(np.array([row.scores]), classes)[0].scores
        return Answer(classes.in_order(row.place + 1)[-1], scores)
    if row is None or (isinstance(row, str) and not row.strip()):
        return Answer(None)
    if isinstance(row, str | int):
        return Answer(_class_of(row, classes))
    if isinstance(row, dict) and "label" not in row and all(isinstance(x, Real) for x in row.values()):
        return _read_named_scores(row, classes)
    try:
        if isinstance(row, dict) or (isinstance(row, list) and row and isinstance(row[0], dict)):
            return _read_row(unwrap(row, classes.names), classes)
        values = np.array(row, ndmin=1)
    except (UnknownShape, ValueError, TypeError):
        values = np.array([])
    if values.ndim != 1 or not values.size or values.dtype.kind not in "fiub":
        raise VictimError(f"Expected scores, a class number or a class name, and got {row!r:.200}.")
    if values.size == 1 and values.dtype.kind != "f":
        return _read_row(int(values[0]), classes)
    return _read_scores(values[None], classes)[0]


def _class_of(label: str | int, classes: Classes) -> str:
    name = label.strip() if isinstance(label, str) else str(int(label))
    if (known := classes.find(name)) is not None:
        return known
    if classes.complete:
        raise VictimError(f"The model answered {label!r}, which is not one of {list(classes.names)}.")
    if isinstance(label, int) and label < 0:
        raise VictimError(f"Expected a class number from 0 up, and got {label}. Name the model's classes.")
    return name


def _read_named_scores(row: Mapping[str, float], classes: Classes) -> Answer:
    scores = {_class_of(name, classes): score for name, score in row.items()}
    if len(scores) < max(2, len(row), len(classes.names) * classes.complete):
        raise VictimError(f"Expected a score for every class, and got {row!r:.200}.")
    return _read_scores(np.array([list(scores.values())]), Classes(tuple(scores)))[0]


def _read_scores(rows: np.ndarray, classes: Classes) -> list[Answer]:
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
    names = classes.in_order(scores.shape[1])
    if classes.complete and names != classes.names:
        raise VictimError(f"Expected a score for each of {list(classes.names)}, and got {len(names)} scores.")
    pairs = zip(scores.argmax(axis=1).tolist(), scores.tolist(), strict=True)
    return [Answer(names[best], dict(zip(names, row, strict=True))) for best, row in pairs]
