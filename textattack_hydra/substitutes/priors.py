"""What can be guessed about each substitution without asking the victim.

The guesses come from MiniLM's table of word-piece vectors, with no pass through the network. Without
MiniLM every substitution gets the same guess, and the search learns from the victim alone.
"""

import warnings
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from textattack_hydra.edits import LOOKALIKES, SYNONYMS, TYPOS
from textattack_hydra.errors import SetupError
from textattack_hydra.networks.encoders import ENCODER_NAMES, load_encoder, unit
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.languages.frequencies import zipf
from textattack_hydra.substitutes.words import Slot, find_words

PRAISE = "good great excellent wonderful beautiful enjoyable brilliant love best charming pleasant superb"
BLAME = "bad awful terrible horrible ugly boring stupid hate worst annoying unpleasant poor"
FIRST_WORD = 1990  # from about here, the vocabulary runs from the commonest word to the rarest
# Conventions, not fitted, that turn the logarithm of a word's rank into its rarity.
LEAST_RANK, MIDDLE_LOG_RANK, MOST_LOG_RANK, LOG_RANK_STEP = 10, 8.5, 12.5, 1.5
SPLIT_LOG_RANK, LOG_RANK_PER_PIECE = 9.8, 0.5  # a word in pieces is rarer than any whole one
COMMON_WORDS, PASSAGE_WORDS, TOPICS = 10_000, 40, 3
COMMON = 5  # on the Zipf scale: the commoner a word is than this, the less it says
# Set by judgement, for the edits that hide a word from the model: typos and lookalikes.
HIDDEN_COMMONNESS, HIDDEN_CHARGE, HIDDEN_CLOSENESS, HIDDEN_SIZE, HIDDEN_MEAN = -0.5, 0.15, -0.45, 2.5, 0.5
SLIP = 0.2  # how much of an edit's direction comes from what is typed


class Weights(NamedTuple):
    """Rounded regressions of single edits' effects on small CNNs and transformers: benchmarks/refit.py."""

    # On the spread's logarithm: rare, charged words matter more, and so do rare and distant substitutes.
    word_rarity: float = 0.1
    word_rarity_squared: float = -0.045
    word_charge: float = 0.12
    substitute_rarity: float = 0.18
    substitute_charge: float = 0.06
    closeness: float = -0.45
    shift_size: float = 0.12
    # On the mean: most edits weaken the evidence a little, more if they drain a word or go against the tone.
    spread: float = 0.25
    charge_lost: float = 0.1
    shift_with_tone: float = -0.06
    trend: float = 0.3  # how far a text's effects may follow the shift in valence, with either sign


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
        self.axis = praise - blame
        valences = unit(self._table[FIRST_WORD:]) @ self.axis
        self._neutral, self._deviation = valences.mean(), valences.std()
        self.middle = unit(self._table[FIRST_WORD:]).mean(axis=0)

    @cached_property
    def common(self) -> tuple[list[str], np.ndarray]:
        tokens = self._tokenizer.convert_ids_to_tokens(range(FIRST_WORD, FIRST_WORD + COMMON_WORDS))
        words = [token for token in tokens if token.isalpha() and len(token) > 2]
        return words, unit(self.describe(words)[0] - self.middle)

    def describe(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's unit vector, and its rarity from about -2 to 2."""
        encoded = self._tokenizer(list(words), add_special_tokens=False)["input_ids"]
        pieces = [ids or [self._tokenizer.unk_token_id] for ids in encoded]
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        vectors = unit(np.add.reduceat(self._table[[piece for ids in pieces for piece in ids]], starts))
        whole = np.log([max(ids[0] - FIRST_WORD, LEAST_RANK) for ids in pieces])
        counts = np.array([len(ids) for ids in pieces])
        log_ranks = np.where(counts == 1, whole, SPLIT_LOG_RANK + LOG_RANK_PER_PIECE * counts)
        return vectors, (np.minimum(log_ranks, MOST_LOG_RANK) - MIDDLE_LOG_RANK) / LOG_RANK_STEP

    def valence(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors @ self.axis - self._neutral) / self._deviation


@cache
def _vocabulary() -> _Vocabulary | None:
    try:
        return _Vocabulary()
    except SetupError:
        warnings.warn(
            "MiniLM could not be loaded, so the fast search has no first guesses and may need more queries. "
            f"To get them, run `hf download {ENCODER_NAMES['minilm']}` with a network.",
            stacklevel=1,
        )
        return None


def load_priors() -> bool:
    """Whether the guesses tell one substitution from another."""
    return _vocabulary() is not None


def describe_words(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors about the vocabulary's middle, and rarities. Without MiniLM, no word is like another."""
    if (vocabulary := _vocabulary()) is None:
        return np.zeros((len(words), 0), dtype=np.float32), np.zeros(len(words))
    vectors, rarity = vocabulary.describe([*words, "."])  # the tokeniser refuses an empty list
    return unit(vectors[:-1] - vocabulary.middle), rarity[:-1]


def stock_passages(rng: Random) -> Iterator[list[str]]:
    """Common words that may speak for one class: praise, blame, and then those around words drawn by lot."""
    if (vocabulary := _vocabulary()) is not None:
        words, vectors = vocabulary.common
        for aim in [vocabulary.axis, -vocabulary.axis, *vectors[rng.sample(range(len(words)), TOPICS)]]:
            yield [words[place] for place in np.argsort(-(vectors @ aim))[:PASSAGE_WORDS]]


def guess_effects(
    text: str,
    slots: Sequence[Slot],
    weights: Weights = Weights(),  # noqa: B008
    kinds: Sequence[str] = (),
) -> Guesses:
    """`kinds` has the kind of each substitute, unless all are synonyms."""
    vocabulary = _vocabulary()
    pairs = [(slot.word, substitute) for slot in slots for substitute in slot.substitutes]
    if vocabulary is None:
        ones = np.ones(len(pairs))
        return Guesses(weights.spread * ones, ones, np.zeros((len(pairs), 1)), 0 * ones, 0 * ones)
    in_text = [word.text for word in find_words(text)]
    numbers = {
        word: n for n, word in enumerate(dict.fromkeys([*in_text, *(w for pair in pairs for w in pair)]))
    }
    vectors, rarity = vocabulary.describe(list(numbers))
    valence = vocabulary.valence(vectors) * is_english(text)
    old, new = np.array([[numbers[word] for word in pair] for pair in pairs]).T

    closeness = (vectors[old] * vectors[new]).sum(axis=1)
    shift, charge = valence[new] - valence[old], np.abs(valence)
    tone = np.tanh(valence[[numbers[word] for word in in_text]].sum() / np.sqrt(max(len(in_text), 1)))
    spread = np.exp(
        weights.word_rarity * rarity[old] + weights.word_rarity_squared * rarity[old] ** 2
        + weights.word_charge * charge[old] + weights.substitute_rarity * rarity[new]
        + weights.substitute_charge * charge[new] + weights.closeness * closeness
        + weights.shift_size * np.abs(shift)
    )  # fmt: skip
    spread /= np.sqrt((spread**2).mean())
    mean = weights.spread * spread + weights.charge_lost * (charge[old] - charge[new])
    mean += weights.shift_with_tone * tone * shift
    guesses = Guesses(mean, spread, unit(vectors[new] - vectors[old]), weights.trend * shift, closeness)
    kind = np.array(kinds or [SYNONYMS] * len(pairs))
    if (hides := (kind == TYPOS) | (kind == LOOKALIKES)).any():
        # These take the word away from the model, so what matters is the word, and hardly the slip.
        usual = np.array([zipf(word, languages_of(text)) for word, _ in pairs])
        size = np.exp(
            HIDDEN_COMMONNESS * np.maximum(usual - COMMON, 0)
            + HIDDEN_CHARGE * charge[old] + HIDDEN_CLOSENESS * closeness
        )[hides]  # fmt: skip
        spread[hides] = HIDDEN_SIZE * size / np.sqrt((size**2).mean())
        mean[hides] = HIDDEN_MEAN * spread[hides]
        guesses.directions[hides] = unit(SLIP * vectors[new] - vectors[old])[hides]
        guesses.valence_shift[hides] = -weights.trend * valence[old][hides]
    return guesses
