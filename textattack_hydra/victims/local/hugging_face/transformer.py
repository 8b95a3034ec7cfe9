"""Hugging Face classifiers, without TextAttack's padding of every text to 512 tokens."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE
from textattack_hydra.networks.inference import fast_inference, large_layers, length_batches
from textattack_hydra.networks.precision import in_bfloat16
from textattack_hydra.victims.answers import Classifier, Input, victim_input
from textattack_hydra.victims.local.hugging_face.first_token import first_token_only, last_products
from textattack_hydra.victims.local.hugging_face.lengths import length_limit
from textattack_hydra.victims.local.outputs import is_multi_label, says_multi_label

# Types whose answer does not depend on masked padding at the right. FNet, ConvBERT and XLNet differ.
PADDING_BLIND = {
    *("albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert"),
    *("electra", "modernbert", "mpnet", "roberta", "xlm-roberta"),
}


def ignores_padding(model: Any, tokenizer: Any) -> bool:
    return (
        model.config.model_type in PADDING_BLIND
        and tokenizer.padding_side == "right"
        and tokenizer.pad_token_id is not None
        and "attention_mask" in tokenizer.model_input_names
    )


def class_names(config: Any) -> list[str] | None:
    """The names in a model's configuration, unless they are only the LABEL_0 placeholders."""
    names = [str(name) for _, name in sorted(config.id2label.items())]
    return None if len(names) < 2 or names[0] == "LABEL_0" else names


def probabilities(logits: torch.Tensor, multi_label: bool) -> np.ndarray:
    logits = logits.cpu().double()
    return (logits.softmax(dim=1) if logits.shape[1] > 1 and not multi_label else logits.sigmoid()).numpy()


def truncating(max_length: float) -> dict[str, Any]:
    """A tokenizer's arguments."""
    return {} if max_length == math.inf else {"truncation": True, "max_length": int(max_length)}


class PlainClassifier:
    """Runs a model on one unpadded text at a time, with no shortcut."""

    def __init__(self, model: Any, tokenizer: Any, max_length: float) -> None:
        self.model, self.tokenizer, self.max_length = model, tokenizer, max_length
        self.classes, self.multi_label = class_names(model.config), is_multi_label(model)

    def __call__(self, inputs: Sequence[Input]) -> np.ndarray:
        options = truncating(self.max_length)
        encoded = (self.tokenizer([text], return_tensors="pt", **options) for text in inputs)
        with torch.no_grad():
            logits = torch.cat([self.model(**e.to(self.model.device)).logits for e in encoded])
        return probabilities(logits, self.multi_label)


class TransformerClassifier:
    """Gives each text the probabilities that it would get alone and unpadded.

    `original` is what this stands for, to be checked against: the plain model, unless another is given.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        batch_size: int = DEFAULT_BATCH_SIZE,
        max_length: float | None = None,
        original: Classifier | None = None,
    ) -> None:
        self.model, self.tokenizer, self.batch_size = model, tokenizer, batch_size
        self.max_length = max_length or length_limit(model, tokenizer)
        self.original = original or PlainClassifier(model, tokenizer, self.max_length)
        self.classes, self.multi_label = class_names(model.config), says_multi_label(self.original)
        self.pads = ignores_padding(model, tokenizer)
        self._layers, self._last_products = large_layers(model), last_products(model)

    def __call__(self, inputs: Sequence[Input]) -> np.ndarray:
        encoded = self.tokenize(inputs)
        lengths = [len(ids) for ids in encoded["input_ids"]]
        device = self.model.device
        # A decoder finds the ends of a batch's texts by its pad token.
        batch_size = self.batch_size if self.model.config.pad_token_id is not None else 1
        order, outputs = [], []
        with self.shortcuts():
            for batch in length_batches(lengths, batch_size, device, self.pads):
                tensors = {key: self._pad(key, [rows[i] for i in batch]) for key, rows in encoded.items()}
                outputs.append(self.model(**{key: t.to(device) for key, t in tensors.items()}).logits)
                order += batch
        return probabilities(torch.cat(outputs), self.multi_label)[np.argsort(order)]

    def in_bfloat16(self) -> TransformerClassifier:
        rough = in_bfloat16(self.model)
        return TransformerClassifier(rough, self.tokenizer, self.batch_size, self.max_length, self.original)

    @contextmanager
    def shortcuts(self) -> Iterator[None]:
        with fast_inference(self._layers), first_token_only(self._last_products):
            yield

    def reach(self, texts: Sequence[str], field: int) -> int:
        """How many characters of a field the model reads before it truncates."""
        whole = len(texts[field])
        if not self.tokenizer.is_fast or self.tokenizer.truncation_side != "right" or len(texts) > 2:
            return whole
        (encoding,) = self.tokenize([victim_input(texts)]).encodings
        if len(encoding) < self.max_length:
            return whole
        spans = zip(encoding.offsets, encoding.sequence_ids, strict=True)
        return max((end for (_, end), sequence in spans if sequence == field), default=0)

    def tokenize(self, inputs: Sequence[Input]) -> Any:
        return self.tokenizer(list(inputs), **truncating(self.max_length))

    def _pad(self, key: str, rows: list[list[int]]) -> torch.Tensor:
        # `tokenizer.pad` takes longer than a small model does.
        filler = self.tokenizer.pad_token_id if key == "input_ids" and self.pads else 0
        padded = np.full((len(rows), len(rows[-1])), filler, dtype=np.int64)
        for line, row in zip(padded, rows, strict=True):
            line[: len(row)] = row
        return torch.from_numpy(padded)
