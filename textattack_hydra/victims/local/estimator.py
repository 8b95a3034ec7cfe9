"""Fitted scikit-learn classifiers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Classifier, Decided, Input
from textattack_hydra.victims.local.single_class import multi_label_error, refuse_multi_label


class EstimatorClassifier:
    """A fitted scikit-learn pipeline. `predict` decides the class, since its scores may disagree with it."""

    def __init__(self, estimator: Any) -> None:
        if not hasattr(estimator, "classes_"):
            raise SetupError(
                f"The {type(estimator).__name__} has no `classes_`. Fit it as a classifier first."
            )
        refuse_multi_label(estimator)
        self.estimator = estimator
        self._numbers = {name: number for number, name in enumerate(estimator.classes_)}
        self.classes = [f"{name:g}" if isinstance(name, float) else str(name) for name in estimator.classes_]

    def __call__(self, features: Any) -> list[Decided]:
        predicted = self.estimator.predict(features)
        if math.prod(getattr(predicted, "shape", ())[1:]) > 1:  # not every such estimator says so beforehand
            raise multi_label_error()
        labels = [self._numbers[name] for name in predicted]
        if hasattr(self.estimator, "predict_proba"):
            scores = self.estimator.predict_proba(features)
        elif hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(features)
            scores = np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
            scores = scores - scores.max(axis=1, keepdims=True)  # so that no row looks like probabilities
        else:
            return list(map(Decided, labels))
        return list(map(Decided, labels, scores))


class SplitPipeline:
    """Extracting the features is most of the work, so it is done once for the class and the scores."""

    def __init__(self, pipeline: Any) -> None:
        self.original = EstimatorClassifier(pipeline)
        self.classes = self.original.classes
        self._features, self._last_step = pipeline[:-1], EstimatorClassifier(pipeline[-1])

    def __call__(self, inputs: Sequence[Input]) -> list[Decided]:
        return self._last_step(self._features.transform(inputs))


def from_estimator(estimator: Any) -> Classifier:
    """A subclass of `Pipeline` is left whole, since it may have its own `predict`."""
    is_stock = type(estimator).__module__ == "sklearn.pipeline" and "predict" not in vars(estimator)
    return SplitPipeline(estimator) if is_stock and len(estimator) > 1 else EstimatorClassifier(estimator)
