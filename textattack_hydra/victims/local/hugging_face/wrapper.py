"""TextAttack's model wrappers, recognised without importing TextAttack."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.local.hugging_face.lengths import hard_limit, tokenizer_limit
from textattack_hydra.victims.local.hugging_face.transformer import (
    TransformerClassifier,
    class_names,
    probabilities,
)
from textattack_hydra.victims.local.outputs import is_multi_label

DEFAULT_LENGTH = 512  # TextAttack's, for a tokenizer without a limit


def wrapper_class(name: str) -> Any:
    """Before TextAttack is imported there is no wrapper, and nothing is an instance of the empty tuple."""
    return getattr(sys.modules.get("textattack.models.wrappers"), name, ())


def is_stock_wrapper(model: Any) -> bool:
    return type(model) is wrapper_class("HuggingFaceModelWrapper")


class WrapperClassifier:
    """Calls a `HuggingFaceModelWrapper` itself, and turns its logits into probabilities."""

    def __init__(self, wrapper: Any) -> None:
        self.wrapper, self.model, self.tokenizer = wrapper, wrapper.model, wrapper.tokenizer
        self.classes = class_names(self.model.config)
        limit = tokenizer_limit(self.tokenizer)
        self.max_length = DEFAULT_LENGTH if limit == math.inf else limit

    def __call__(self, inputs: Sequence[Input]) -> np.ndarray:
        return probabilities(self.wrapper(list(inputs)), is_multi_label(self.model))


def unwrapped(wrapper: Any, batch_size: int) -> TransformerClassifier:
    """A wrapper that pads past the model's last position would raise, so the plain model stands for it."""
    original, limit = WrapperClassifier(wrapper), hard_limit(wrapper.model)
    if original.max_length > limit:
        return TransformerClassifier(wrapper.model, wrapper.tokenizer, batch_size, limit)
    return TransformerClassifier(wrapper.model, wrapper.tokenizer, batch_size, original.max_length, original)
