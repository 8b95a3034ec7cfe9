"""From what a user calls the model to something that classifies a list of texts.

Whatever takes a shortcut has an attribute `original`: a classifier that asks the object as it was given.
"""

import hashlib
from os import PathLike
from typing import Any

import torch
import transformers

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE
from textattack_hydra.errors import SetupError
from textattack_hydra.networks.inference import check_device
from textattack_hydra.victims.answers import Classifier
from textattack_hydra.victims.local.estimator import EstimatorClassifier, from_estimator
from textattack_hydra.victims.local.hugging_face.checkpoint import load_checkpoint
from textattack_hydra.victims.local.hugging_face.pipeline import PipelineClassifier, from_pipeline
from textattack_hydra.victims.local.hugging_face.transformer import (
    PlainClassifier,
    TransformerClassifier,
    ignores_padding,
)
from textattack_hydra.victims.local.hugging_face.version_5 import refuse_ignored_rope_parameters
from textattack_hydra.victims.local.hugging_face.wrapper import (
    WrapperClassifier,
    is_stock_wrapper,
    unwrapped,
    wrapper_class,
)
from textattack_hydra.victims.local.model_file import load_from_file, split_spec
from textattack_hydra.victims.local.outputs import MULTI_LABEL_PROBLEM, refuse_regression
from textattack_hydra.victims.local.state import estimator_digest, transformer_digest


def load_classifier(
    model: Any, device: str = "cpu", batch_size: int = DEFAULT_BATCH_SIZE, multi_label: bool = False
) -> Classifier:
    """`model` is a Hub name, a folder, `file.py:name`, or an object of a kind that the latter may name."""
    if isinstance(model, str | PathLike):
        file, name = split_spec(model)
        if file is None:
            network, tokenizer = load_checkpoint(str(model))
            refuse_regression(network)
            if multi_label:  # many checkpoints do not say so
                network.config.problem_type = MULTI_LABEL_PROBLEM
            return TransformerClassifier(network.to(check_device(device)), tokenizer, batch_size)
        model = load_from_file(file, name)
    if hasattr(model, "predict") and not callable(model):
        return from_estimator(model)
    if not callable(model) or isinstance(model, type | transformers.PreTrainedModel):
        raise SetupError(
            "The model must be a function from a list of texts to scores or labels, a ModelWrapper, or a "
            f"scikit-learn or transformers pipeline, not a {type(model).__name__}."
        )
    if device != "cpu":  # by default, an object stays where its owner put it
        _move(model, check_device(device))
    classifier: Classifier = without_needless_padding(model, batch_size)
    return classifier


def without_needless_padding(wrapper: Any, batch_size: int) -> Any:
    """Subclasses, and models for which padding matters, keep their own behaviour."""
    if isinstance(wrapper, (transformers.Pipeline, wrapper_class("ModelWrapper"))):
        refuse_ignored_rope_parameters(getattr(wrapper, "model", None))
    if isinstance(wrapper, transformers.TextClassificationPipeline):
        return from_pipeline(wrapper, batch_size)
    if is_stock_wrapper(wrapper):
        refuse_regression(wrapper.model)
        if ignores_padding(wrapper.model, wrapper.tokenizer):
            return unwrapped(wrapper, batch_size)
    return wrapper


def model_fingerprint(model: Any, classifier: Classifier) -> str:
    """A digest of the model's file and weights, as far as they can be seen."""
    digest = hashlib.sha256()
    if isinstance(model, str | PathLike) and (file := split_spec(model)[0]):
        digest.update(file.read_bytes())
    if isinstance(network := getattr(classifier, "model", None), torch.nn.Module):
        for weights in network.parameters():
            digest.update(weights.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def weights_fingerprint(classifier: Classifier) -> str | None:
    """A digest of all that decides the answers, or None if any of it is the user's code or out of sight."""
    original: Any = getattr(classifier, "original", classifier)
    match WrapperClassifier(original) if is_stock_wrapper(original) else original:
        case EstimatorClassifier(estimator=estimator):
            return estimator_digest(estimator)
        case PipelineClassifier(is_stock=True) as found:
            return transformer_digest(found.model, found.tokenizer, [found.settings, found.function])
        case PlainClassifier() | WrapperClassifier() as found:
            return transformer_digest(found.model, found.tokenizer, [type(found).__name__, found.max_length])
    return None


def _move(model: Any, device: torch.device) -> None:
    """Only these kinds send their inputs after the weights. A function places its own."""
    if isinstance(model, transformers.Pipeline):
        model.model.to(device)
        model.device = device
    elif isinstance(model, wrapper_class("PyTorchModelWrapper")):
        model.model.to(device)
