"""Reading whatever a model returns. Each row is read alone, so its batch never changes it."""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.messages import few
from textattack_hydra.victims.classes import Classes, class_key, reads_as_failure
from textattack_hydra.victims.label_sets import LabelSet
from textattack_hydra.victims.replies import MULTI_LABEL, SUM_TOLERANCE, UnknownShape, find_answer
from textattack_hydra.victims.set_replies import find_label_set

Input = str | tuple[str, ...]  # a text, or the two texts of a pair
Classifier = Callable[[list[Input]], Any]

TIE = 1e-5  # the share by which the top score must lead; rounding moves scores less
# Batches of another shape move a model's scores a little: by this much, or as logarithms by this much.
SCORE_TOLERANCE, LOG_TOLERANCE = 0.02, 0.2
KEPT_SCORES = 5
_TIED = VictimError("The top two scores are equal. If the model can break a tie, let it return the class.")


class Answer(NamedTuple):
    label: str | None  # None: the model named no class, which is neither a flip nor evidence against one
    scores: Mapping[str, float] | None = None  # probabilities, by class
    error: VictimError | None = None  # why there is no class
    # What its numbers were like. With "labels", `label` is a set of labels and each score stands alone.
    scale: Literal["probabilities", "independent", "logits", "labels"] = "probabilities"

    @classmethod
    def failed(cls, error: VictimError) -> Answer:
        error.__cause__ = error.__context__ = None  # their frames would keep the whole batch alive
        return cls(None, error=error.with_traceback(None))

    @property
    def names_a_class(self) -> bool:
        """Where no list of classes can say."""
        return self.label is not None and (self.scores is not None or not reads_as_failure(self.label))

    @property
    def is_graded(self) -> bool:
        """Whether it says more than its label does."""
        return self.scores is not None and any(0 < p < 1 for p in self.scores.values())

    def renamed(self, rename: Callable[[str], str]) -> Answer:
        scores = self.scores and {rename(name): score for name, score in self.scores.items()}
        return self._replace(label=self.label and rename(self.label), scores=scores)

    def brief(self) -> Answer:
        """With only the highest scores, so that its size does not grow with the number of classes."""
        top = self.scores and dict(heapq.nlargest(KEPT_SCORES, self.scores.items(), key=lambda item: item[1]))
        return self._replace(scores=top)

    def distance(self, other: Answer, scale: Callable[[float], float] = float) -> float:
        ours, theirs = self.scores or {}, other.scores or {}
        return max((abs(scale(ours[n]) - scale(theirs[n])) for n in ours.keys() & theirs.keys()), default=0)

    def agrees(self, other: Answer, tolerance: float = SCORE_TOLERANCE, strictly: bool = False) -> bool:
        """`strictly` also tells 0.999 from 0.998, all that a sure model may show of a difference."""
        if strictly and self.distance(other, lambda p: math.log(p + 1e-6)) > LOG_TOLERANCE:
            return False
        labels = (class_key(answer.label or "") for answer in (self, other))
        return len(set(labels)) == 1 and self.distance(other) < tolerance


def independent_scores(answers: Iterable[Answer]) -> str | None:
    """Why these cannot be one class for each text. One answer cannot show it, since logits may be small."""
    scored = [answer for answer in answers if answer.scores]
    scales = {answer.scale for answer in scored}
    if "independent" not in scales or "logits" in scales or all(a.scores == scored[0].scores for a in scored):
        return None
    return f"{MULTI_LABEL} If one class always wins, divide the scores by their sum."


class Decided(NamedTuple):
    """The reply of a model whose class need not be the one with the top score."""

    place: int
    scores: Sequence[float] | None = None


def victim_input(texts: Sequence[str]) -> Input:
    return texts[0] if len(texts) == 1 else tuple(texts)


def read_answers(reply: Any, expected: int, classes: Classes, multi_label: bool = False) -> list[Answer]:
    """Turn a batch of scores, labels or names into one answer for each text."""
    reply = _plain(getattr(reply, "logits", reply))
    if isinstance(reply, str | Mapping) or not hasattr(reply, "__len__") or (expected and not len(reply)):
        if expected > 1:  # one word for the whole call, which may be about one of its texts
            raise VictimError("The model gave one reply to a whole batch.", f"It was {reply!r}.")
        if multi_label and isinstance(reply, list | np.ndarray):
            raise VictimError("The model gave an empty reply to a batch.")  # it would pass for an empty set
        reply = [reply]
    elif expected == 1 and len(reply) > 1 and all(isinstance(x, float | np.floating) for x in reply):
        reply = [reply]  # one text's scores, squeezed
    if len(reply) != expected:
        raise SetupError(
            f"Expected {expected} answers from the model, one for each text, and got {len(reply)}."
        )
    if multi_label:
        return [_read_or_fail(_read_label_set, row, classes) for row in reply]
    if (
        isinstance(reply, np.ndarray)
        and reply.ndim == 2
        and reply.dtype.kind == "f"
        and np.isfinite(reply).all()
    ):
        return _read_scores(reply, classes)
    return [_read_or_fail(_read_row, row, classes) for row in reply]


def _read_or_fail(read: Callable[[Any, Classes], Answer], row: Any, classes: Classes) -> Answer:
    try:
        return Answer.failed(row) if isinstance(row, VictimError) else read(_plain(row), classes)
    except VictimError as error:
        return Answer.failed(error)


def _plain(value: Any) -> Any:
    if hasattr(value, "detach"):  # a torch tensor; NumPy has no bfloat16
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array if array.ndim else array.item()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _read_row(row: Any, classes: Classes) -> Answer:
    if isinstance(row, LabelSet):
        return _read_label_set(row, classes)
    if isinstance(row, Decided):
        scores = None if row.scores is None else _read_scores(np.array([row.scores]), classes)[0].scores
        return Answer(classes.in_order(row.place + 1)[-1], scores)
    if row is None or (isinstance(row, str) and not row.strip()):
        return Answer(None)
    if isinstance(row, str | int):
        return Answer(classes.answered(row))
    if isinstance(row, dict) and "label" not in row and all(isinstance(x, Real) for x in row.values()):
        return _read_named_scores(row, classes)
    try:
        if isinstance(row, dict) or (isinstance(row, list) and row and isinstance(row[0], dict)):
            return _read_row(find_answer(row, classes.names), classes)
        values = np.array(row, ndmin=1)
    except UnknownShape, ValueError, TypeError:
        values = np.array([])
    if values.ndim != 1 or not values.size or values.dtype.kind not in "fiub":
        are_labels = isinstance(row, list | Set) and all(isinstance(item, str) for item in row)
        hint = "Lists of labels need --multi-label. " * are_labels
        raise VictimError(
            "Expected scores, a class number or a class name.", f"{hint}The model gave {row!r}."
        )
    if values.size == 1 and values.dtype.kind != "f":
        return _read_row(int(values[0]), classes)
    return _read_scores(values[None], classes)[0]


def _read_label_set(row: Any, classes: Classes) -> Answer:
    if row is None:
        return Answer(None)
    try:
        return Answer(*find_label_set(row, classes).read(classes), scale="labels")
    except UnknownShape:
        raise VictimError(
            "Expected a list of labels, or a score for each label.", f"The model gave {row!r}."
        ) from None


def _read_named_scores(row: Mapping[str, float], classes: Classes) -> Answer:
    scores = {classes.answered(name): score for name, score in row.items()}
    if len(scores) < max(2, len(row), len(classes.names) * classes.complete):
        raise VictimError("Expected a score for every class.", f"The model gave {row!r}.")
    return _read_scores(np.array([list(scores.values())]), Classes(tuple(scores)))[0]


def _read_scores(rows: np.ndarray, classes: Classes) -> list[Answer]:
    scores = rows.astype(np.float64)
    top = scores.max(axis=1, keepdims=True)  # NaN if any is; minus infinity is a fair log-probability
    if not np.isfinite(top).all():
        raise VictimError(f"Expected finite scores, and got {scores[~np.isfinite(top[:, 0])][0].tolist()}.")
    scales: list[Any] = ["probabilities"] * len(scores)
    if scores.shape[1] == 1:
        if scores.min() < 0 or scores.max() > 1:
            error = VictimError(
                "One score for each text must be the probability of class 1.",
                f"The model gave {scores.flat[np.abs(scores - 0.5).argmax()]:g}.",
                "Apply a sigmoid to a logit, return a score for each class, or return labels as integers.",
            )
            raise error if classes.complete else SetupError(f"{error.explained} {error.advice}")
        scores = np.hstack([1 - scores, scores])
    else:
        are_probabilities = (scores.min(axis=1) >= 0) & (np.abs(scores.sum(axis=1) - 1) <= SUM_TOLERANCE)
        others = np.where((scores.min(axis=1) >= 0) & (top[:, 0] <= 1), "independent", "logits")
        scales = np.where(are_probabilities, "probabilities", others).tolist()
        scores = np.where(are_probabilities[:, None], scores, np.exp(scores - top))
        scores /= scores.sum(axis=1, keepdims=True)
    names = classes.in_order(scores.shape[1])
    if classes.complete and names != classes.names:
        raise VictimError(f"Expected a score for each of {few(classes.names)}, and got {len(names)} scores.")
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    winners = np.where(second < first * (1 - TIE), scores.argmax(axis=1), -1).tolist()
    return [
        Answer(
            names[best] if best >= 0 else None,
            dict(zip(names, row, strict=True)),
            None if best >= 0 else _TIED,
            scale,
        )
        for best, row, scale in zip(winners, scores.tolist(), scales, strict=True)
    ]
