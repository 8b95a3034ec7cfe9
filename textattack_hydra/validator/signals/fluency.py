"""How a masked language model reads a swap's place: masked, with the word, and with the substitute."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from textattack_hydra.substitutes.synonyms.masked_model import MaskedModel
from textattack_hydra.validator.swaps import Swap

LONGEST_FILLING = 16  # tokens
LEAST_LOG_PROBABILITY = -20.0


class _Passage(NamedTuple):
    before: tuple[int, ...]
    filling: tuple[int, ...]
    after: tuple[int, ...]


class _Reading(NamedTuple):
    log_probabilities: torch.Tensor  # of each token, in place of the filling's first
    filling: torch.Tensor  # its mean vector
    others: torch.Tensor  # a vector for each other token


def fluency_signals(model: MaskedModel, swaps: Sequence[Swap]) -> list[dict[str, float]]:
    passages = [_passages(model, swap) for swap in swaps]
    readings = _read(model, list(dict.fromkeys(passage for three in passages for passage in three)))
    return [
        _compare(old, new, readings[masked], readings[old], readings[new]) for masked, old, new in passages
    ]


def _passages(model: MaskedModel, swap: Swap) -> list[_Passage]:
    tokenizer = model.tokenizer
    pieces = [swap.before, swap.word, swap.substitute, swap.after]
    before, old, new, after = tokenizer(pieces, add_special_tokens=False, verbose=False)["input_ids"]
    left, right = (tokenizer.cls_token_id, *before), (*after, tokenizer.sep_token_id)
    fillings = [tokenizer.mask_token_id], old, new
    return [
        _Passage(left, tuple(ids[:LONGEST_FILLING] or [tokenizer.unk_token_id]), right) for ids in fillings
    ]


def _read(model: MaskedModel, passages: list[_Passage]) -> dict[_Passage, _Reading]:
    states = model.reader.recall([sum(passage, ()) for passage in passages])
    firsts = [vectors[len(passage.before)] for passage, vectors in zip(passages, states, strict=True)]
    predictions, readings = model.logits(torch.stack(firsts)).log_softmax(-1), {}
    for passage, vectors, predicted in zip(passages, states, predictions, strict=True):
        start, end = len(passage.before), len(passage.before) + len(passage.filling)
        others = torch.cat([vectors[:start], vectors[end:]])
        readings[passage] = _Reading(predicted, vectors[start:end].mean(0), others)
    return readings


def _compare(
    old: _Passage, new: _Passage, masked: _Reading, with_old: _Reading, with_new: _Reading
) -> dict[str, float]:
    def expected(reading: _Reading, passage: _Passage) -> float:
        return max(LEAST_LOG_PROBABILITY, reading.log_probabilities[passage.filling[0]].item())

    def log(value: torch.Tensor) -> float:
        return value.clamp(min=1e-4).log().item()

    shifts = 1 - torch.cosine_similarity(with_old.others, with_new.others)
    place = len(old.before)
    both_whole = len(old.filling) == len(new.filling) == 1
    return {
        "word_expected": expected(masked, old),
        "substitute_expected": expected(masked, new),
        "expectation_lost": both_whole * max(0.0, expected(masked, old) - expected(masked, new)),
        "place_is_open": -(masked.log_probabilities.exp() @ masked.log_probabilities).item(),
        "substitute_expected_for_word": expected(with_old, new),
        "word_expected_for_substitute": expected(with_new, old),
        "word_doubted": log(-with_old.log_probabilities[old.filling[0]]),
        "substitute_doubted": log(-with_new.log_probabilities[new.filling[0]]),
        "sense_kept": torch.cosine_similarity(with_old.filling, with_new.filling, dim=0).item(),
        "word_fills_mask": torch.cosine_similarity(masked.filling, with_old.filling, dim=0).item(),
        "substitute_fills_mask": torch.cosine_similarity(masked.filling, with_new.filling, dim=0).item(),
        "left_shift": log(shifts[place - 1]),
        "right_shift": log(shifts[place]),
        "largest_shift": log(shifts.max()),
        "total_shift": log(shifts.sum()),
    }
