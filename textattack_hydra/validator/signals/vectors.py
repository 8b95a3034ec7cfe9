"""What a model's table of word pieces says about a swap's two words, with no pass through the network."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from textattack_hydra.networks.encoders import unit
from textattack_hydra.substitutes.priors import BLAME, FIRST_WORD, PRAISE
from textattack_hydra.substitutes.synonyms.masked_model import MaskedModel
from textattack_hydra.validator.swaps import Swap

SPLIT_RARITY = 10.5  # just beyond the vocabulary's last word


def vector_signals(model: MaskedModel, swaps: Sequence[Swap]) -> list[dict[str, float]]:
    centre, axis = _centre_and_valence(model)
    old, old_pieces = _look_up(model, [swap.word for swap in swaps], centre)
    new, new_pieces = _look_up(model, [swap.substitute for swap in swaps], centre)
    old_valence, new_valence = (old @ axis).tolist(), (new @ axis).tolist()
    return [
        {
            "piece_cosine": float(old[i] @ new[i]),
            "valence_shift": abs(old_valence[i] - new_valence[i]),
            "valence_product": old_valence[i] * new_valence[i],
            "word_rarity": _rarity(old_pieces[i]),
            "substitute_rarity": _rarity(new_pieces[i]),
            "word_is_split": len(old_pieces[i]) > 1,
            "substitute_is_split": len(new_pieces[i]) > 1,
        }
        for i in range(len(swaps))
    ]


@cache
def _centre_and_valence(model: MaskedModel) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the vectors, and the direction from blame to praise."""
    centre = model.piece_vectors[FIRST_WORD:].mean(axis=0)
    praise, blame = (_look_up(model, words.split(), centre)[0].mean(axis=0) for words in (PRAISE, BLAME))
    return centre, unit(praise - blame)


def _look_up(model: MaskedModel, words: list[str], centre: np.ndarray) -> tuple[np.ndarray, list[list[int]]]:
    encoded = model.tokenizer(words, add_special_tokens=False, verbose=False)["input_ids"]
    pieces = [ids or [model.tokenizer.unk_token_id] for ids in encoded]
    return unit(np.array([model.piece_vectors[ids].mean(axis=0) - centre for ids in pieces])), pieces


def _rarity(pieces: list[int]) -> float:
    return math.log(max(pieces[0] - FIRST_WORD, 10)) if len(pieces) == 1 else SPLIT_RARITY
