"""Finding the labels in whatever a multi-label function or service returns."""

from collections.abc import Sequence, Set
from numbers import Real
from typing import Any

from scipy.special import expit

from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.label_sets import LabelSet, listed_names
from textattack_hydra.victims.replies import (
    LABEL_KEYS,
    SCORE_KEYS,
    WRAPPER_KEYS,
    UnknownShape,
    first_key,
    moderation_labels,
    read_ranking,
)

_LIST_KEYS = ("labels", "tags", "categories", "predicted_labels", *LABEL_KEYS, *WRAPPER_KEYS)


def find_label_set(node: Any, classes: Classes) -> LabelSet:
    node = node.tolist() if hasattr(node, "tolist") else node
    if isinstance(node, LabelSet):
        return node
    if isinstance(node, str):
        return LabelSet(listed_names(node, classes))
    if isinstance(node, Set):
        return LabelSet(list(map(str, node)))
    if isinstance(node, dict):
        return _read_object(node, classes)
    if type(node) not in (list, tuple):
        raise UnknownShape
    if all(isinstance(item, str) for item in node):
        return LabelSet([name for name in node if name.strip()])
    if all(isinstance(item, Real) for item in node):
        return LabelSet(scores=node)
    return find_label_set(node[0], classes) if len(node) == 1 else LabelSet(scores=read_ranking(list(node)))


def _read_object(node: dict[str, Any], classes: Classes) -> LabelSet:
    if node.get("error"):
        raise UnknownShape
    if moderated := moderation_labels(node):
        return moderated
    if len(node) > 1 and all(isinstance(score, Real) for score in node.values()):
        return LabelSet(scores=node)
    list_key, score_key = first_key(node, _LIST_KEYS), first_key(node, SCORE_KEYS)
    found = find_label_set(node[list_key], classes) if list_key else None
    scores = find_label_set(node[score_key], classes).scores if score_key else None
    if scores is None:
        if found is None:
            raise UnknownShape
        return found
    if score_key == "logits":
        scores = {n: expit(s) for n, s in scores.items()} if isinstance(scores, dict) else list(expit(scores))
    # One class beside the scores is only the top one.
    stated = found.stated if found and not isinstance(node[str(list_key)], str) else None
    if stated and isinstance(scores, Sequence) and len(stated) == len(scores):  # each label with its score
        return LabelSet(scores=dict(zip(stated, scores, strict=True)))
    return LabelSet(stated, scores)
