"""What can be guessed about each substitution without asking the victim.

The guesses come from MiniLM's table of word-piece vectors, with no pass through the network. The weights
are rounded regressions of single edits' effects on small CNNs and transformers; see docs/fast-search.md.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from textattack_hydra.networks.encoders import load_encoder, unit
from textattack_hydra.substitutes.words import Slot, find_words

PRAISE = "good great excellent wonderful beautiful enjoyable brilliant love best charming pleasant superb"
BLAME = "bad awful terrible horrible ugly boring stupid hate worst annoying unpleasant poor"
FIRST_WORD = 1990  # from about here, the vocabulary runs from the commonest word to the rarest


class Guesses(NamedTuple):
    """For each slot's substitutes in turn, in units of a typical effect."""

    mean: np.ndarray
    spread: np.ndarray
    directions: np.ndarray
    valence_shift: np.ndarray
    closeness: np.ndarray


class _Vocabulary:
    def __init__(self) -> None:
        encoder = load_encoder("minilm")
        self._tokenizer = encoder.tokenizer
        self._table = encoder.model.get_input_embeddings().weight.detach().numpy()
        praise, blame = (self.describe(words.split())[0].mean(axis=0) for words in (PRAISE, BLAME))
        self._axis = praise - blame
        valences = unit(self._table[FIRST_WORD:]) @ self._axis
        self._neutral, self._deviation = valences.mean(), valences.std()

    def describe(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's unit vector, and its rarity from about -2 to 2."""
        encoded = self._tokenizer(list(words), add_special_tokens=False)["input_ids"]
        pieces = [ids or [self._tokenizer.unk_token_id] for ids in encoded]
        vectors = unit(np.array([self._table[ids].sum(axis=0) for ids in pieces]))
        ranks = [
            np.log(max(ids[0] - FIRST_WORD, 10)) if len(ids) == 1 else 9.8 + len(ids) / 2 for ids in pieces
        ]
        return vectors, (np.minimum(ranks, 12.5) - 8.5) / 1.5

    def valence(self, vectors: np.ndarray) -> np.ndarray:
        scores: np.ndarray = (vectors @ self._axis - self._neutral) / self._deviation
        return scores


_vocabulary = cache(_Vocabulary)


def load_priors() -> None:
    _vocabulary()


def guess_effects(text: str, slots: Sequence[Slot]) -> Guesses:
    vocabulary = _vocabulary()
    pairs = [(slot.word, substitute) for slot in slots for substitute in slot.substitutes]
    in_text = [word.text for word in find_words(text)]
    numbers = {
        word: n for n, word in enumerate(dict.fromkeys([*in_text, *(w for pair in pairs for w in pair)]))
    }
    vectors, rarity = vocabulary.describe(list(numbers))
    valence = vocabulary.valence(vectors)
    old, new = np.array([[numbers[word] for word in pair] for pair in pairs]).T

    closeness = (vectors[old] * vectors[new]).sum(axis=1)
    shift, charge = valence[new] - valence[old], np.abs(valence)
    tone = np.tanh(valence[[numbers[word] for word in in_text]].sum() / np.sqrt(len(in_text)))
    # Rare, charged words matter more, and so do rare and distant substitutes.
    spread = np.exp(
        0.1 * rarity[old] - 0.045 * rarity[old] ** 2 + 0.12 * charge[old]
        + 0.18 * rarity[new] + 0.06 * charge[new] - 0.45 * closeness + 0.12 * np.abs(shift)
    )  # fmt: skip
    spread /= np.sqrt((spread**2).mean())
    # Most edits weaken the evidence a little, and more if they drain a word or go against the text's tone.
    mean = 0.25 * spread + 0.1 * (charge[old] - charge[new]) - 0.06 * tone * shift
    return Guesses(mean, spread, unit(vectors[new] - vectors[old]), 0.3 * shift, closeness)
