"""Fitted scikit-learn classifiers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Classifier, Decided, Input
from textattack_hydra.victims.label_sets import LabelSet
from textattack_hydra.victims.local.outputs import multi_output_error


class EstimatorClassifier:
    """A fitted scikit-learn pipeline. `predict` decides the class, since its scores may disagree with it."""

    def __init__(self, estimator: Any) -> None:
        if not hasattr(estimator, "classes_"):
            raise SetupError(
                f"The {type(estimator).__name__} has no `classes_`. Fit it as a classifier first."
            )
        self.estimator = estimator
        outputs = [classes for classes in estimator.classes_ if np.ndim(classes)]
        if any(set(classes) - {0, 1} for classes in outputs):
            raise multi_output_error()
        names = range(len(outputs)) if outputs else estimator.classes_
        self._numbers = {name: number for number, name in enumerate(names)}
        self.classes = [f"{name:g}" if isinstance(name, float) else str(name) for name in names]

    def __call__(self, features: Any) -> Sequence[Decided | LabelSet]:
        predicted = self.estimator.predict(features)
        if math.prod(getattr(predicted, "shape", ())[1:]) > 1:  # not every such estimator says so beforehand
            return self._label_sets(features, predicted)
        labels = [self._numbers[name] for name in predicted]
        if hasattr(self.estimator, "predict_proba"):
            scores = self.estimator.predict_proba(features)
        elif hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(features)
            scores = np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
            scores = scores - scores.max(axis=1, keepdims=True)  # so that no row looks like probabilities
        else:
            return list(map(Decided, labels))
        return list(map(Decided, labels, scores, strict=True))

    def _label_sets(self, features: Any, predicted: Any) -> list[LabelSet]:
        marks = predicted.toarray() if hasattr(predicted, "toarray") else np.asarray(predicted)
        if not np.isin(marks, (-1, 0, 1)).all():
            raise multi_output_error()
        scores = marks == 1
        if hasattr(self.estimator, "predict_proba"):
            scores = self.estimator.predict_proba(features)
            if isinstance(scores, list):  # for each label, a column for each of the values that it has had
                outputs = zip(scores, self.estimator.classes_, strict=True)
                scores = np.column_stack([columns @ (values == 1) for columns, values in outputs])
        elif hasattr(self.estimator, "decision_function"):
            scores = expit(self.estimator.decision_function(features))
        return [
            LabelSet(scores=row_scores.tolist(), marks=(row == 1).tolist())
            for row, row_scores in zip(marks, scores, strict=True)
        ]


class SplitPipeline:
    """Extracting the features is most of the work, so it is done once for the class and the scores."""

    def __init__(self, pipeline: Any) -> None:
        self.original = EstimatorClassifier(pipeline)
        self.classes = self.original.classes
        self._features, self._last_step = pipeline[:-1], EstimatorClassifier(pipeline[-1])

    def __call__(self, inputs: Sequence[Input]) -> Sequence[Decided | LabelSet]:
        return self._last_step(self._features.transform(inputs))


def from_estimator(estimator: Any) -> Classifier:
    """A subclass of `Pipeline` is left whole, since it may have its own `predict`."""
    is_stock = type(estimator).__module__ == "sklearn.pipeline" and "predict" not in vars(estimator)
    return SplitPipeline(estimator) if is_stock and len(estimator) > 1 else EstimatorClassifier(estimator)
