"""What a model says of its own outputs: one class, a set of labels, or a bare number."""

from typing import Any

from textattack_hydra.errors import SetupError

MULTI_LABEL_PROBLEM = "multi_label_classification"
_ADVICE = (
    "so it has no single class to flip. Wrap it in a function that returns the decision that matters, "
    "and give that as file.py:name."
)


def is_multi_label(model: Any) -> bool:
    """Of a transformer or an estimator. One sigmoid output is a choice of two classes."""
    if getattr(getattr(model, "config", None), "problem_type", None) == MULTI_LABEL_PROBLEM:
        return bool(model.config.num_labels > 1)
    return bool(getattr(model, "multilabel_", False))


def says_multi_label(classifier: Any) -> bool:
    """By its own attribute, or else by the model that it wraps."""
    return getattr(classifier, "multi_label", is_multi_label(getattr(classifier, "model", None))) is True


def multi_output_error() -> SetupError:
    return SetupError(f"The model has several outputs, each with classes of its own, {_ADVICE}")


def regression_error() -> SetupError:
    return SetupError(f"The model is a regression: it gives a bare number, {_ADVICE}")


def refuse_regression(model: Any) -> None:
    if getattr(getattr(model, "config", None), "problem_type", None) == "regression":
        raise regression_error()
