"""What a masked language model expects at each word of a text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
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
        purpose = "the contextual substitutes and the validator"
        self._model, self.tokenizer = load_pretrained(AutoModelForMaskedLM, MODEL, device, purpose)
        self.device, self._token_ids = self._model.device, self.tokenizer.get_vocab()
        self.piece_vectors = self._model.get_input_embeddings().weight.detach().cpu().numpy()
        self._layers = large_layers(self._model)

    def expectations(
        self, text: str, candidates: Mapping[Word, Sequence[str]]
    ) -> dict[Word, dict[str, Expectation]]:
        """For each word of the text, the ratings of those of its candidates that are a single token."""
        encoding = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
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
        passage = [self.tokenizer.cls_token_id, *ids[first : start + PASSAGE + MARGIN]]
        passage.append(self.tokenizer.sep_token_id)
        states = self.states([passage])[0]
        return iter(self.logits(states[[1 + position - first for position in positions]]))

    def states(self, passages: Sequence[Sequence[int]]) -> torch.Tensor:
        """The last layer's vector for each token of these passages, padded to the longest."""
        ids = pad_sequence([torch.tensor(passage) for passage in passages], batch_first=True).to(self.device)
        lengths = torch.tensor([len(passage) for passage in passages], device=self.device)
        mask = torch.arange(ids.shape[1], device=self.device) < lengths[:, None]
        with fast_inference(self._layers):
            return self._model.distilbert(ids, mask).last_hidden_state

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        """The output layer is a third of the model, so only the wanted states go through it."""
        model = self._model
        with fast_inference(self._layers):
            hidden = model.vocab_layer_norm(model.activation(model.vocab_transform(states)))
            return model.vocab_projector(hidden).cpu()


@cache
def load_masked_model(device: str) -> MaskedModel:
    return MaskedModel(device)
