"""From what a user calls the model to something that classifies a list of texts."""

import copy
import hashlib
import importlib.util
import sys
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from textattack_hydra.errors import SetupError
from textattack_hydra.inference import check_device, computes_bfloat16
from textattack_hydra.victims.answers import Answer, Classes, read_answers
from textattack_hydra.victims.inputs import Input
from textattack_hydra.victims.transformer import TransformerClassifier
from textattack_hydra.victims.victim import Classifier, without_needless_padding


def load_classifier(model: Any, device: str = "cpu") -> Classifier:
    """`model` is a Hub name, a folder, `file.py:name`, or an object of a kind that the latter may name."""
    if isinstance(model, str | PathLike):
        file, name = _split_spec(model)
        model = _from_file(file, name) if file else _from_pretrained(str(model))
    if isinstance(model, transformers.TextClassificationPipeline):
        model = TransformerClassifier(model.model, model.tokenizer)
    if hasattr(model, "predict") and not callable(model):
        return EstimatorClassifier(model)
    if not callable(model) or isinstance(model, type | transformers.PreTrainedModel):
        raise SetupError(
            "The model must be a function from a list of texts to scores or labels, a ModelWrapper, or a "
            f"scikit-learn or transformers pipeline, not a {type(model).__name__}."
        )
    classifier: Classifier = without_needless_padding(model)
    if isinstance(classifier, TransformerClassifier) and device != "cpu":
        classifier.model.to(check_device(device))
    return classifier


def in_bfloat16(classifier: Classifier) -> TransformerClassifier:
    if not isinstance(classifier, TransformerClassifier):
        raise SetupError("--precision bf16 needs a Hugging Face model, given by its name or folder.")
    if not computes_bfloat16(classifier.model.device):
        warnings.warn("This processor has no bfloat16, so the search runs in full precision.", stacklevel=2)
        return classifier
    return TransformerClassifier(copy.deepcopy(classifier.model).to(torch.bfloat16), classifier.tokenizer)


def model_fingerprint(model: Any, classifier: Classifier) -> str:
    """A digest of the model's file and weights, as far as they can be seen."""
    digest = hashlib.sha256()
    if isinstance(model, str | PathLike) and (file := _split_spec(model)[0]):
        digest.update(file.read_bytes())
    if isinstance(network := getattr(classifier, "model", None), torch.nn.Module):
        for weights in network.parameters():
            digest.update(weights.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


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

    def __call__(self, inputs: Sequence[Input]) -> list[Answer]:
        features = inputs if self._features is None else self._features.transform(inputs)
        labels = [self._numbers[name] for name in self._estimator.predict(features)]
        if hasattr(self._estimator, "predict_proba"):
            scores = self._estimator.predict_proba(features)
        elif hasattr(self._estimator, "decision_function"):
            scores = self._estimator.decision_function(features)
            scores = np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
            scores = scores - scores.max(axis=1, keepdims=True)  # so that no row looks like probabilities
        else:
            return [Answer(label) for label in labels]
        answers = read_answers(scores, len(inputs), Classes(self.classes))
        return [Answer(label, answer.probabilities) for label, answer in zip(labels, answers, strict=True)]


def _split_spec(spec: str | PathLike[str]) -> tuple[Path | None, str]:
    file, _, name = str(spec).rpartition(":")
    if str(spec).endswith(".py"):
        raise SetupError(f"Say which object in the file is the model: {spec}:NAME.")
    return (Path(file).expanduser(), name) if file.endswith(".py") else (None, "")


def _from_file(file: Path, name: str) -> Any:
    spec = importlib.util.spec_from_file_location(f"hydratext_model_{file.stem}", file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise SetupError(f"The model's file {file} does not exist.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))  # the file may import its neighbours, as a script would
    try:
        spec.loader.exec_module(module)
        return getattr(module, name)
    except (Exception, SystemExit) as error:  # its exit code would read as a verdict
        raise SetupError(f"Loading {name!r} from {file} failed: {type(error).__name__}: {error}") from error


def _from_pretrained(name: str) -> TransformerClassifier:
    try:
        model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The model {name!r} is not a Hugging Face classifier that can be loaded here, a "
            f"`file.py:name` or a URL. ({str(error).splitlines()[0]})"
        ) from error
    if loading["missing_keys"]:
        raise SetupError(
            f"{name} is not a trained classifier: {sorted(loading['missing_keys'])[0]} would be random."
        )
    if model.config.problem_type in ("regression", "multi_label_classification"):
        raise SetupError(
            f"{name} is a {model.config.problem_type} model, which has no single class to flip. Wrap it in "
            "a function that returns the decision that matters, and give that as file.py:name."
        )
    return TransformerClassifier(model.eval(), tokenizer)
