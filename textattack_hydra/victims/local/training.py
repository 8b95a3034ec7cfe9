"""Fine-tuning a copy of a Hugging Face classifier with transformers' Trainer."""

import copy
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.local.lengths import UNSET_LENGTH
from textattack_hydra.victims.local.transformer import TransformerClassifier

CHECKPOINTS = "checkpoints"
STEPS_A_CHECKPOINT = 500


@dataclass
class OneDeviceArguments(transformers.TrainingArguments):
    """Left alone, the Trainer starts on the first GPU and spreads over all of them."""

    device_name: str = "cpu"

    @property
    def device(self) -> torch.device:
        _ = super().device  # reading it sets accelerate up
        return torch.device(self.device_name)

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


def fine_tune(
    classifier: TransformerClassifier,
    examples: Sequence[tuple[Input, int]],
    folder: Path,
    quiet: bool,
    **arguments: Any,
) -> None:
    """`folder` appears once it is complete. Until then, a second call goes on from the last checkpoint."""
    work, tokenizer = folder.with_name(CHECKPOINTS), classifier.tokenizer
    encoded = classifier.tokenize([text for text, _ in examples])
    dataset = [
        {"labels": label, **{key: rows[index] for key, rows in encoded.items()}}
        for index, (_, label) in enumerate(examples)
    ]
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
    with torch.cuda.device(device if device.type == "cuda" else -1):  # accelerate uses the current GPU
        trainer = transformers.Trainer(
            copy.deepcopy(classifier.model).float(),
            settings,
            transformers.DataCollatorWithPadding(tokenizer, padding=classifier.pads),
            dataset,
            compute_loss_func=_loss,
        )
        trainer.log = lambda *_, **__: None  # it would print a raw dict of timings
        trainer.train(resume_from_checkpoint=latest and str(latest))
    trainer.model.save_pretrained(work / "model")
    trainer.model.config.save_pretrained(work / "model")  # an adapter would leave out the class names
    if classifier.max_length < UNSET_LENGTH:  # a pipeline may have had its own limit
        tokenizer = copy.deepcopy(tokenizer)
        tokenizer.model_max_length = classifier.max_length
    tokenizer.save_pretrained(work / "model")
    (work / "model").rename(folder)
    shutil.rmtree(work)


def _loss(outputs: Any, labels: torch.Tensor, num_items_in_batch: int) -> torch.Tensor:
    """The model's own loss would take a single sigmoid output for a regression."""
    logits = outputs.logits
    if logits.shape[1] == 1:
        logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
    return torch.nn.functional.cross_entropy(logits, labels, reduction="sum") / num_items_in_batch
