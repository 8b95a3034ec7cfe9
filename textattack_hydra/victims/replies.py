"""Finding the answer in the objects that services and pipelines usually return."""

import math
from collections.abc import Sequence
from typing import Any

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.label_sets import LabelSet

# Rounded or half-precision probabilities miss 1 by up to this much.
SUM_TOLERANCE = 0.05
MULTI_LABEL = (
    "The model gives each label a score of its own, and they do not sum to one. If it is a multi-label "
    "model, run `hydratext audit` with --multi-label."
)

LABEL_KEYS = (
    *("label", "class", "class_name", "predicted_label", "predicted_class", "category", "sentiment"),
    *("intent", "prediction", "labels"),
)
SCORE_KEYS = ("probabilities", "probs", "proba", "scores", "logits")
_CONFIDENCE_KEYS = ("score", "probability", "confidence")
WRAPPER_KEYS = ("predictions", "results", "result", "outputs", "output", "data")
_WINNING_MARGIN = 1e-4


class UnknownShape(Exception):
    """The reply holds no answer that can be read without guessing."""


class ScoreHistory:
    """Refuses independent scores by name.

    Logits, and the top few of many classes, need not sum to one either. A model's other answers show them.
    """

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._are_logits = False

    def read(self, answers: list[Any]) -> list[Any]:
        for scores in (answer for answer in answers if isinstance(answer, dict)):
            self._names.update(scores)
            self._are_logits |= not all(0 <= score <= 1 for score in scores.values())
        return [self._read(answer) if isinstance(answer, dict) else answer for answer in answers]

    def _read(self, scores: dict[str, float]) -> dict[str, float] | str:
        total = sum(scores.values())
        if self._are_logits:
            return _softmax(scores) if all(0 <= score <= 1 for score in scores.values()) else scores
        if abs(total - 1) <= SUM_TOLERANCE or len(set(scores.values())) == 1:  # a tie is no class anyway
            return scores
        if total < 1 and len(scores) < len(self._names):
            return max(scores, key=scores.__getitem__)
        raise SetupError(MULTI_LABEL)


def is_ranking(node: Any) -> bool:
    """Whether it can be read as one text's scores for several classes."""
    try:
        return isinstance(node, list) and len(read_ranking(node)) > 1
    except UnknownShape:
        return False


def with_winner(scores: dict[str, float], winner: str) -> dict[str, float]:
    """Level the scores that reach the stated class's until it just leads. Their sum stays the same."""
    rivals = [name for name in scores if name != winner and scores[name] >= scores[winner]]
    if not rivals:
        return scores
    level = sum(scores[name] for name in (winner, *rivals)) / (len(rivals) + 1)
    margin = _WINNING_MARGIN * (abs(level) or 1)
    return scores | dict.fromkeys(rivals, level - margin / len(rivals)) | {winner: level + margin}


def follow(node: Any, path: Sequence[str]) -> Any:
    """Walk down keys and list positions. A key that meets a list is looked up in each item."""
    if not path:
        return node
    step, *rest = path
    if isinstance(node, dict) and step in node:
        return follow(node[step], rest)
    if isinstance(node, list) and not step.isdecimal():
        return [follow(item, path) for item in node]
    if isinstance(node, list) and int(step) < len(node):
        return follow(node[int(step)], rest)
    raise UnknownShape


def split_batch(node: Any, count: int) -> list[Any]:
    """One part of the reply for each text of a batch."""
    if count == 1 and not isinstance(node, dict):
        return [node]
    if isinstance(node, list):
        if count > 1 and len(node) == 1 and isinstance(node[0], list) and len(node[0]) == count:
            return node[0]  # Hugging Face nests the top classes of a batch in one more list
        if len(node) == count:
            return node
    if isinstance(node, dict) and not node.get("error"):
        columns = {
            key: node[key]
            for key in (*LABEL_KEYS, *SCORE_KEYS, "predictions")
            if isinstance(node.get(key), list) and len(node[key]) == count
        }
        if any(isinstance(columns[key][0], list) for key in SCORE_KEYS if key in columns):
            columns.pop("labels", None)  # beside rows of scores, these may be the class names
        if columns:
            return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
        if key := first_key(node, (*WRAPPER_KEYS, *SCORE_KEYS)):
            return split_batch(node[key], count)
    raise UnknownShape


def find_answer(node: Any, classes: Sequence[str]) -> Any:
    """Scores, scores by class name, a class name or number, a moderation API's labels, or None."""
    if isinstance(node, bool):
        return str(node).lower() if str(node).lower() in map(str.lower, classes) else int(node)
    if node is None or isinstance(node, str | int):
        return node
    if isinstance(node, float):
        return [node]
    if isinstance(node, dict):
        return _read_object(node, classes)
    if len(node) == 1:
        return find_answer(node[0], classes)
    if node and all(map(_is_number, node)):
        return [float(score) for score in node]
    return read_ranking(node)


def read_ranking(items: list[Any]) -> dict[str, float]:
    """Hugging Face's list of {label, score}."""
    scores = {}
    for item in items:
        if not isinstance(item, dict):
            raise UnknownShape
        label, score = first_key(item, LABEL_KEYS), first_key(item, _CONFIDENCE_KEYS)
        if not label or not score or not _is_number(item[score]):
            raise UnknownShape
        scores[str(item[label])] = float(item[score])
    if not items or len(scores) < len(items):
        raise UnknownShape
    return scores


def _read_object(node: dict[str, Any], classes: Sequence[str]) -> Any:
    if node.get("error"):
        raise UnknownShape
    label_key = first_key(node, LABEL_KEYS) or first_key(node, WRAPPER_KEYS)
    score_key = first_key(node, SCORE_KEYS)
    scores = node.get(score_key or "")
    labels = node.get("labels")
    if isinstance(labels, list) and isinstance(scores, list) and len(labels) == len(scores) > 1:  # zero-shot
        return _read_named_scores(dict(zip(map(str, labels), scores, strict=True)))
    if label_key:
        stated = node[label_key]
        is_class_number = label_key in LABEL_KEYS and isinstance(stated, float) and stated.is_integer()
        answer = find_answer(int(stated) if is_class_number else stated, classes)
        if isinstance(answer, str | int) and isinstance(scores, list | dict):
            return _from_logits(_join(answer, _read_scores(scores, classes), classes), score_key)
        return answer
    if scores is not None:
        return _from_logits(_read_scores(scores, classes), score_key)
    if moderated := moderation_labels(node):
        return moderated
    # Beside other fields, one number may be the confidence in a class that a field of unknown name gives.
    if confidence_key := first_key(node, _CONFIDENCE_KEYS):
        if len(node) > 1 or confidence_key == "confidence":
            raise UnknownShape
        return _read_scores(node[confidence_key], classes)
    are_probabilities = all(_is_number(score) and 0 <= score <= 1 for score in node.values())
    if len(node) > 1 and (are_probabilities or set(node) == set(classes)):
        return _read_named_scores(node)
    raise UnknownShape


def moderation_labels(node: dict[str, Any]) -> LabelSet | None:
    """`categories` says which labels apply, by the service's own thresholds. A null one is not in use."""
    marks, scores = (
        {name: value for name, value in part.items() if value is not None} if isinstance(part, dict) else None
        for part in (node.get("categories"), node.get("category_scores"))
    )
    if not all(isinstance(value, int | float) for part in (marks, scores) for value in (part or {}).values()):
        raise UnknownShape
    if marks and scores:
        return LabelSet([name for name, applies in marks.items() if applies], scores)
    return LabelSet(scores=scores or marks) if scores or marks else None


def _from_logits(answer: Any, score_key: str | None) -> Any:
    """Logits that happen to lie between 0 and 1 would look like independent scores."""
    return _softmax(answer) if score_key == "logits" and isinstance(answer, dict) else answer


def _softmax(logits: dict[str, float]) -> dict[str, float]:
    top = max(logits.values())
    weights = {name: math.exp(logit - top) for name, logit in logits.items()}
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


def _read_named_scores(node: dict[str, Any]) -> dict[str, float]:
    return read_ranking([{"label": name, "score": score} for name, score in node.items()])


def _read_scores(node: Any, classes: Sequence[str]) -> Any:
    if _is_number(node):
        return [float(node)]
    return _read_named_scores(node) if isinstance(node, dict) else find_answer(node, classes)


def _join(label: str | int, scores: Any, classes: Sequence[str]) -> Any:
    """Scores under which the stated class wins, as a service may have its own threshold; else the class."""
    if isinstance(scores, list) and len(scores) > 1:
        if not classes and isinstance(label, str):
            return label  # nothing says which score is this class's
        names = classes or [str(number) for number in range(len(scores))]
        if len(names) != len(scores):
            raise UnknownShape
        scores = dict(zip(names, scores, strict=True))
    if not isinstance(scores, dict):
        return label
    for name in scores:
        if name.casefold() == str(label).strip().casefold():
            return with_winner(scores, name)
    if isinstance(label, int) and 0 <= label < len(classes) and classes[label] in scores:
        return with_winner(scores, classes[label])
    raise UnknownShape


def first_key(node: dict[str, Any], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if key in node), None)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
