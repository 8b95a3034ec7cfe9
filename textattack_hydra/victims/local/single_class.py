"""Refusing the models that do not give each text one class."""

from typing import Any

import numpy as np

from textattack_hydra.errors import SetupError

_ADVICE = (
    "so it has no single class to flip. Wrap it in a function that returns the decision that matters, "
    "and give that as file.py:name."
)


def multi_label_error() -> SetupError:
    return SetupError(f"The model is multi-label: it judges each label apart, {_ADVICE}")


def regression_error() -> SetupError:
    return SetupError(f"The model is a regression: it gives a bare number, {_ADVICE}")


def refuse_multi_label(model: Any) -> None:
    """By what a transformer or an estimator says of itself. One sigmoid output is a choice of two classes."""
    config = getattr(model, "config", None)
    if (
        (
            getattr(config, "problem_type", None) == "multi_label_classification"
            and model.config.num_labels > 1
        )
        or getattr(model, "multilabel_", False)
        or any(np.ndim(name) for name in getattr(model, "classes_", ()))
    ):
        raise multi_label_error()


def refuse_regression(model: Any) -> None:
    if getattr(getattr(model, "config", None), "problem_type", None) == "regression":
        raise regression_error()
