"""From what a user calls the model to something that classifies a list of texts."""

import copy
import hashlib
import importlib.util
import sys
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import torch
import transformers

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE
from textattack_hydra.errors import SetupError
from textattack_hydra.networks.inference import check_device, computes_bfloat16
from textattack_hydra.victims.answers import Classifier
from textattack_hydra.victims.local.estimator import EstimatorClassifier
from textattack_hydra.victims.local.transformer import TransformerClassifier, ignores_padding


def load_classifier(model: Any, device: str = "cpu", batch_size: int = DEFAULT_BATCH_SIZE) -> Classifier:
    """`model` is a Hub name, a folder, `file.py:name`, or an object of a kind that the latter may name."""
    if isinstance(model, str | PathLike):
        file, name = _split_spec(model)
        model = _from_file(file, name) if file else _from_pretrained(str(model), batch_size)
    if isinstance(model, transformers.TextClassificationPipeline):
        model = TransformerClassifier(model.model, model.tokenizer, batch_size)
    if hasattr(model, "predict") and not callable(model):
        return EstimatorClassifier(model)
    if not callable(model) or isinstance(model, type | transformers.PreTrainedModel):
        raise SetupError(
            "The model must be a function from a list of texts to scores or labels, a ModelWrapper, or a "
            f"scikit-learn or transformers pipeline, not a {type(model).__name__}."
        )
    classifier: Classifier = without_needless_padding(model, batch_size)
    if isinstance(classifier, TransformerClassifier) and device != "cpu":
        classifier.model.to(check_device(device))
    return classifier


def without_needless_padding(wrapper: Any, batch_size: int) -> Any:
    """Subclasses, and models for which padding matters, keep TextAttack's own behaviour."""
    wrappers = sys.modules.get("textattack.models.wrappers")  # there is no wrapper before it is imported
    is_stock = wrappers is not None and type(wrapper) is wrappers.HuggingFaceModelWrapper
    if is_stock and ignores_padding(wrapper.model, wrapper.tokenizer):
        return TransformerClassifier(wrapper.model, wrapper.tokenizer, batch_size)
    return wrapper


def in_bfloat16(classifier: Classifier) -> TransformerClassifier:
    if not isinstance(classifier, TransformerClassifier):
        raise SetupError("--precision bf16 needs a Hugging Face model, given by its name or folder.")
    if not computes_bfloat16(classifier.model.device):
        warnings.warn("This processor has no bfloat16, so the search runs in full precision.", stacklevel=2)
        return classifier
    rough = copy.deepcopy(classifier.model).to(torch.bfloat16)
    return TransformerClassifier(rough, classifier.tokenizer, classifier.batch_size)


def model_fingerprint(model: Any, classifier: Classifier) -> str:
    """A digest of the model's file and weights, as far as they can be seen."""
    digest = hashlib.sha256()
    if isinstance(model, str | PathLike) and (file := _split_spec(model)[0]):
        digest.update(file.read_bytes())
    if isinstance(network := getattr(classifier, "model", None), torch.nn.Module):
        for weights in network.parameters():
            digest.update(weights.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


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


def _from_pretrained(name: str, batch_size: int) -> TransformerClassifier:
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
    return TransformerClassifier(model.eval(), tokenizer, batch_size)
