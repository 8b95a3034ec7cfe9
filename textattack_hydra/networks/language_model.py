"""Fluency: a text's perplexity under a causal language model."""

import math
from collections.abc import Sequence

import torch
from transformers import AutoModelForCausalLM

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.pretrained import load_pretrained

# Each token costs a row of logits as long as the vocabulary: 200 MB for this many with GPT-2.
TOKENS_AT_ONCE = 1024


class LanguageModel:
    def __init__(self, name: str, device: str = "cpu") -> None:
        self.model, self.tokenizer = load_pretrained(AutoModelForCausalLM, name, device, "perplexity")
        if self.tokenizer.bos_token_id is None:
            raise SetupError(
                f"{name!r} has no start-of-text token. Choose a model like GPT-2 for perplexity."
            )
        positions = getattr(self.model.config, "max_position_embeddings", TOKENS_AT_ONCE)
        self.window = min(positions, TOKENS_AT_ONCE)

    def perplexities(self, texts: Sequence[str]) -> list[float | None]:
        """The perplexity over all of each text's tokens, or None for a text without any."""
        encoded = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
        pieces = [(owner, piece) for owner, tokens in enumerate(encoded) for piece in self._pieces(tokens)]
        pieces.sort(key=lambda item: len(item[1]), reverse=True)
        losses = [0.0] * len(texts)
        while pieces:
            size = TOKENS_AT_ONCE // len(pieces[0][1])
            batch, pieces = pieces[:size], pieces[size:]
            for (owner, _), loss in zip(batch, self._losses([piece for _, piece in batch]), strict=True):
                losses[owner] += loss
        return [
            math.exp(loss / len(tokens)) if tokens else None
            for loss, tokens in zip(losses, encoded, strict=True)
        ]

    def _pieces(self, tokens: list[int]) -> list[list[int]]:
        """Windows that overlap by one token, so that every token of the text is predicted exactly once."""
        started = [self.tokenizer.bos_token_id, *tokens]
        return [started[start : start + self.window] for start in range(0, len(tokens), self.window - 1)]

    @torch.inference_mode()
    def _losses(self, pieces: list[list[int]]) -> list[float]:
        padded = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(piece) for piece in pieces], batch_first=True, padding_value=-1
        ).to(self.model.device)
        inputs, targets = padded[:, :-1], padded[:, 1:]
        logits = self.model(inputs.clamp(min=0), attention_mask=(inputs >= 0).long(), use_cache=False).logits
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), targets.flatten(), ignore_index=-1, reduction="none"
        )
        return losses.view(targets.shape).sum(dim=1).tolist()
