"""What a masked language model expects at each word of a text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import torch
from transformers import AutoModelForMaskedLM

from textattack_hydra.networks.inference import fast_inference, large_layers
from textattack_hydra.networks.pretrained import load_pretrained
from textattack_hydra.substitutes.words import Word

MODEL = "distilbert/distilbert-base-uncased"
# The text is read in passages of this many tokens, with a margin on each side, so the cost is linear.
PASSAGE, MARGIN = 64, 12


class Expectation(NamedTuple):
    """How much the model expects one candidate at one word."""

    logit: float
    log_probability: float
    word_is_split: bool


class MaskedModel:
    """Reads each passage once, with its words left visible.

    Seeing the word, the model favours others of like meaning that suit the sentence. Masking each word in
    turn would cost a pass a word, and rates substitutes no better.
    """

    def __init__(self, device: str) -> None:
        self._model, self._tokenizer = load_pretrained(AutoModelForMaskedLM, MODEL, device, "substitutes")
        self._token_ids = self._tokenizer.get_vocab()
        self._layers = large_layers(self._model)

    def expectations(
        self, text: str, candidates: Mapping[Word, Sequence[str]]
    ) -> dict[Word, dict[str, Expectation]]:
        """For each word of the text, the ratings of those of its candidates that are a single token."""
        encoding = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        ends = [end for _, end in encoding["offset_mapping"]]
        passages: dict[int, dict[Word, int]] = defaultdict(dict)
        for word in candidates:
            position = bisect_right(ends, word.start)
            passages[position // PASSAGE][word] = position
        found = {}
        for number, positions in passages.items():
            rows = self._logits(encoding["input_ids"], number * PASSAGE, list(positions.values()))
            for (word, position), logits in zip(positions.items(), rows, strict=True):
                known = [candidate for candidate in candidates[word] if candidate in self._token_ids]
                chosen = logits[[self._token_ids[candidate] for candidate in known]].tolist()
                total, is_split = logits.logsumexp(0).item(), ends[position] < word.end
                found[word] = {
                    candidate: Expectation(logit, logit - total, is_split)
                    for candidate, logit in zip(known, chosen, strict=True)
                }
        return found

    def _logits(self, ids: list[int], start: int, positions: list[int]) -> Iterator[torch.Tensor]:
        first = max(0, start - MARGIN)
        passage = [self._tokenizer.cls_token_id, *ids[first : start + PASSAGE + MARGIN]]
        passage.append(self._tokenizer.sep_token_id)
        model = self._model
        with fast_inference(self._layers):
            states = model.distilbert(torch.tensor([passage], device=model.device)).last_hidden_state[0]
            # The output layer is a third of the model, so only the wanted positions go through it.
            wanted = states[[1 + position - first for position in positions]]
            hidden = model.vocab_layer_norm(model.activation(model.vocab_transform(wanted)))
            return iter(model.vocab_projector(hidden).cpu())


@cache
def load_masked_model(device: str) -> MaskedModel:
    return MaskedModel(device)
