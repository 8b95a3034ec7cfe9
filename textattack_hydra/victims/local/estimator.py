"""Fitted scikit-learn classifiers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Decided, Input


class EstimatorClassifier:
    """A fitted scikit-learn pipeline. `predict` decides the class, since its scores may disagree with it."""

    def __init__(self, estimator: Any) -> None:
        if not hasattr(estimator, "classes_"):
            raise SetupError(
                f"The {type(estimator).__name__} has no `classes_`. Fit it as a classifier first."
            )
        self._numbers = {name: number for number, name in enumerate(estimator.classes_)}
        self.classes = [f"{name:g}" if isinstance(name, float) else str(name) for name in estimator.classes_]
        # Extracting the features is most of the work, so it is done once for both calls.
        has_steps = len(getattr(estimator, "steps", ())) > 1
        self._features = estimator[:-1] if has_steps else None
        self._estimator = estimator[-1] if has_steps else estimator

    def __call__(self, inputs: Sequence[Input]) -> list[Decided]:
        features = inputs if self._features is None else self._features.transform(inputs)
        labels = [self._numbers[name] for name in self._estimator.predict(features)]
        if hasattr(self._estimator, "predict_proba"):
            scores = self._estimator.predict_proba(features)
        elif hasattr(self._estimator, "decision_function"):
            scores = self._estimator.decision_function(features)
            scores = np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
            scores = scores - scores.max(axis=1, keepdims=True)  # so that no row looks like probabilities
        else:
            return list(map(Decided, labels))
        return list(map(Decided, labels, scores))
