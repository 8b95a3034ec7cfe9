"""How many tokens a Hugging Face model can read. Infinity means that there is no limit."""

import math
from typing import Any

UNSET_LENGTH = 10**9  # a tokenizer without a limit states 1e30
POSITION_TABLES = ("position_embeddings", "positions_embed", "embed_positions", "wpe")


def tokenizer_limit(tokenizer: Any) -> float:
    return tokenizer.model_max_length if tokenizer.model_max_length < UNSET_LENGTH else math.inf


def hard_limit(model: Any) -> float:
    """Past this the model raises. One with rotary or relative positions has no table to run out of."""
    for name, module in model.named_modules():
        if name.rpartition(".")[2] in POSITION_TABLES and hasattr(module, "padding_idx"):
            # RoBERTa and its kin number their positions from after the padding's.
            reserved = 0 if module.padding_idx is None else module.padding_idx + 1
            return _stated_positions(model) - reserved
    return math.inf


def length_limit(model: Any, tokenizer: Any) -> float:
    return min(tokenizer_limit(tokenizer), _stated_positions(model), hard_limit(model))


def _stated_positions(model: Any) -> float:
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or -1
    return positions if positions > 0 else math.inf
