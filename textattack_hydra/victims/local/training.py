"""Training a copy of a model: a Hugging Face classifier with the Trainer, or a scikit-learn estimator."""

import copy
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Classifier, Input
from textattack_hydra.victims.local.estimator import EstimatorClassifier
from textattack_hydra.victims.local.hugging_face.first_token import first_token_only, last_products
from textattack_hydra.victims.local.hugging_face.lengths import UNSET_LENGTH
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.model_file import users_modules

CHECKPOINTS = "checkpoints"
STEPS_A_CHECKPOINT = 500
TEXTS_AT_ONCE = 1000
LOADER = """import pickle
from pathlib import Path

model = pickle.loads(Path(__file__).with_name("model.pickle").read_bytes())
"""


@dataclass
class OneDeviceArguments(transformers.TrainingArguments):
    """Left alone, the Trainer starts on the first GPU and spreads over all of them."""

    device_name: str = "cpu"

    def __post_init__(self) -> None:
        with _as_current(torch.device(self.device_name)):  # or the first GPU would stay the current one
            super().__post_init__()

    @property
    def device(self) -> torch.device:
        _ = super().device  # reading it sets accelerate up
        return torch.device(self.device_name)

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


def fine_tune(
    classifier: TransformerClassifier,
    examples: Sequence[tuple[Input, Sequence[float]]],
    multi_label: bool,
    folder: Path,
    quiet: bool,
    **arguments: Any,
) -> None:
    """Each example has the score that each class should get.

    `folder` appears once it is complete. Until then, a second call goes on from the last checkpoint.
    """
    work, tokenizer = folder.with_name(CHECKPOINTS), classifier.tokenizer
    dataset = []
    for start in range(0, len(examples), TEXTS_AT_ONCE):  # a tokenizer's output is many times its ids
        texts, scores = zip(*examples[start : start + TEXTS_AT_ONCE], strict=True)
        columns = {"labels": scores, **classifier.tokenize(texts)}
        dataset += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    if not classifier.pads:  # padding would change what such a model reads
        arguments["gradient_accumulation_steps"] = arguments.get("per_device_train_batch_size", 1)
        arguments["per_device_train_batch_size"] = 1
    device = classifier.model.device
    settings = OneDeviceArguments(
        str(work),
        device_name=str(device),
        use_cpu=device.type == "cpu",
        dataloader_pin_memory=False,
        group_by_length=True,
        warmup_ratio=0.1,
        save_steps=STEPS_A_CHECKPOINT,
        save_total_limit=1,
        logging_strategy="no",
        report_to="none",
        disable_tqdm=quiet,
        **arguments,
    )
    # The Trainer writes its state last, so a checkpoint without it is half written.
    whole = [state.parent for state in work.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    latest = max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    model = copy.deepcopy(classifier.model).float()
    with _as_current(device), first_token_only(last_products(model)):  # accelerate uses the current GPU
        trainer = transformers.Trainer(
            model,
            settings,
            transformers.DataCollatorWithPadding(tokenizer, padding=classifier.pads),
            dataset,
            compute_loss_func=partial(_loss, multi_label=multi_label),
        )
        trainer.log = lambda *_, **__: None  # it would print a raw dict of timings
        trainer.train(resume_from_checkpoint=latest and str(latest))
    if multi_label:  # it may have been said only by an option or a pipeline
        model.config.problem_type = "multi_label_classification"
    trainer.model.save_pretrained(work / "model")
    trainer.model.config.save_pretrained(work / "model")  # an adapter would leave out the class names
    if classifier.max_length < UNSET_LENGTH:  # a pipeline may have had its own limit
        tokenizer = copy.deepcopy(tokenizer)
        tokenizer.model_max_length = classifier.max_length
    tokenizer.save_pretrained(work / "model")
    (work / "model").rename(folder)
    shutil.rmtree(work)


def _as_current(device: torch.device) -> torch.cuda.device:
    return torch.cuda.device(device if device.type == "cuda" else -1)


def _loss(outputs: Any, labels: torch.Tensor, num_items_in_batch: int, multi_label: bool) -> torch.Tensor:
    """The model's own loss would take a single sigmoid output for a regression."""
    logits = outputs.logits
    if logits.shape[1] < labels.shape[1]:
        logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
    entropy = binary_cross_entropy_with_logits if multi_label else cross_entropy
    rows = num_items_in_batch / labels.shape[1]  # the Trainer counts every score
    return entropy(logits, labels, reduction="sum") / rows


def is_refittable(classifier: Classifier) -> bool:
    return all(hasattr(_estimator_of(classifier), method) for method in ("fit", "get_params"))


def refit(
    classifier: Classifier, examples: Sequence[tuple[Input, Sequence[float]]], multi_label: bool, seed: int
) -> Any:
    """A copy with the same parameters, fitted anew. Unseeded steps are seeded, so that a run can resume."""
    from sklearn.base import clone

    original, marks = _estimator_of(classifier), [scores for _, scores in examples]
    labels = np.array(marks, dtype=int) if multi_label else [original.classes_[row.index(1)] for row in marks]
    try:
        estimator = clone(original)
        unset = [name for name, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{name: seed for name in unset if name.split("__")[-1] == "random_state"})
        estimator.fit([text for text, _ in examples], labels)
    except Exception as error:
        raise SetupError(
            f"A copy of the {type(original).__name__} could not be fitted: {type(error).__name__}: {error}. "
            "Add --no-training, and fit it on the enlarged file yourself."
        ) from error
    return estimator


def save_estimator(estimator: Any, folder: Path) -> str:
    """Returns what to give as --model. The user's own functions go into the pickle, so it loads anywhere."""
    import cloudpickle

    own = [sys.modules[name] for name in {name for name, _ in users_modules()} if name in sys.modules]
    try:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        pickled = cloudpickle.dumps(estimator)
    except Exception as error:
        raise SetupError(f"The refitted estimator cannot be saved: {error}. Add --no-training.") from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
    folder.mkdir(exist_ok=True)
    (folder / "model.pickle").write_bytes(pickled)
    (folder / "hardened.py").write_text(LOADER)
    return f"{folder / 'hardened.py'}:model"


def _estimator_of(classifier: Classifier) -> Any:
    whole = getattr(classifier, "original", classifier)
    return whole.estimator if isinstance(whole, EstimatorClassifier) else None
