"""What a masked language model expects at each word of a text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import torch
from transformers import AutoModelForMaskedLM

from textattack_hydra.networks.inference import fast_inference, large_layers
from textattack_hydra.networks.passages import PassageReader, Tokens
from textattack_hydra.networks.pooling import pooled
from textattack_hydra.networks.precision import roughly
from textattack_hydra.networks.pretrained import load_pretrained
from textattack_hydra.substitutes.words import Word

MODEL = "distilbert/distilbert-base-uncased"
# The text is read in passages of this many tokens, with a margin on each side, so the cost is linear.
PASSAGE, MARGIN = 64, 12
PASSAGES_AT_ONCE = 32  # each of their words holds a vector of the vocabulary's length


class Expectation(NamedTuple):
    """How much the model expects one candidate at one word."""

    logit: float
    log_probability: float
    word_is_split: bool


class _Question(NamedTuple):
    passage: Tokens
    places: tuple[tuple[int, Tokens], ...]  # each word's position in it, and its candidates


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
        self.reader = PassageReader(self._model.distilbert, self.tokenizer.pad_token_id, self.device)
        self._layers = large_layers(self._model.vocab_transform) + large_layers(self._model.vocab_projector)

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
        known = {word: [each for each in candidates[word] if each in self._token_ids] for word in candidates}
        questions = [self._question(encoding["input_ids"], *passage, known) for passage in passages.items()]
        answers = pooled(self._answer)(questions) if questions else []
        return {
            word: {
                candidate: Expectation(logit, logit - total, ends[position] < word.end)
                for candidate, logit in zip(known[word], logits, strict=True)
            }
            for positions, answer in zip(passages.values(), answers, strict=True)
            for (word, position), (logits, total) in zip(positions.items(), answer, strict=True)
        }

    def _question(
        self, ids: list[int], number: int, positions: Mapping[Word, int], known: Mapping[Word, Sequence[str]]
    ) -> _Question:
        first, last = max(0, number * PASSAGE - MARGIN), (number + 1) * PASSAGE + MARGIN
        passage = (self.tokenizer.cls_token_id, *ids[first:last], self.tokenizer.sep_token_id)
        wanted = ([self._token_ids[candidate] for candidate in known[word]] for word in positions)
        places = (1 + position - first for position in positions.values())
        return _Question(passage, tuple(zip(places, map(tuple, wanted), strict=True)))

    @roughly(False)
    def _answer(self, questions: list[_Question]) -> list[list[tuple[list[float], float]]]:
        """For each place, its candidates' logits and the logarithm of the sum over all tokens.

        Always in full precision, since runs that are compared must be offered the same substitutes.
        """
        distinct, answers = sorted(set(questions), key=lambda each: (len(each.passage), each)), {}
        for start in range(0, len(distinct), PASSAGES_AT_ONCE):
            batch = distinct[start : start + PASSAGES_AT_ONCE]
            read = zip(batch, self.reader.read([question.passage for question in batch]), strict=True)
            logits = self.logits(torch.stack([states[at] for each, states in read for at, _ in each.places]))
            rows = zip(logits, logits.logsumexp(1).tolist(), strict=True)
            for question in batch:
                mine = zip(question.places, rows, strict=False)
                answers[question] = [(row[list(ids)].tolist(), total) for (_, ids), (row, total) in mine]
        return [answers[question] for question in questions]

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        """The output layer is a third of the model, so only the wanted states go through it."""
        model = self._model
        with fast_inference(self._layers):
            hidden = model.vocab_layer_norm(model.activation(model.vocab_transform(states.to(self.device))))
            return model.vocab_projector(hidden).cpu()


@cache
def load_masked_model(device: str) -> MaskedModel:
    return MaskedModel(device)
