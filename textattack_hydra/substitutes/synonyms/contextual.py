"""Substitutes that fit the word's sense in its sentence."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from scipy.special import expit

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.english.inflection import PART_OF_SPEECH, TAGS
from textattack_hydra.substitutes.english.lexicon import DATA
from textattack_hydra.substitutes.english.neighbours import neighbours
from textattack_hydra.substitutes.english.phrases import words_in_phrases
from textattack_hydra.substitutes.english.tagging import tag_words
from textattack_hydra.substitutes.source import SubstituteSource, usable_substitutes
from textattack_hydra.substitutes.synonyms.masked_model import MODEL, load_masked_model
from textattack_hydra.substitutes.words import Word

WEIGHTS_FILE = DATA / "contextual-weights.json"
DEFAULT_STRICTNESS = 0.5
# A candidate is rated partly against its best rival, so that a word with many fair candidates keeps only
# its best, and a word with one fair candidate keeps that.
RIVALRY = 0.5
MOST_SUBSTITUTES = 3

Features = Mapping[str, float]


class WordSwapContextual(SubstituteSource):
    """Keeps those of a word's dictionary neighbours that a reader is likely to accept in this sentence.

    Dictionaries decide which words are related in meaning, and a masked language model only rates them.
    `strictness`, from 0 to 1, is the lowest rating that is kept.
    """

    is_english_only = True

    def __init__(self, strictness: float = DEFAULT_STRICTNESS, device: str = "cpu") -> None:
        super().__init__()
        if not isinstance(strictness, int | float) or not 0 <= strictness <= 1:
            raise SetupError(f"The strictness must be a number from 0 to 1, not {strictness!r}.")
        self.strictness, self.device, self.model_name = strictness, device, MODEL
        load_masked_model(device)  # a missing model is an error now, not in mid-run

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        for candidates in self.describe(text, words):
            ratings = rate(candidates, _shipped_weights())
            yield [candidate for candidate, rating in ratings.items() if rating >= self.strictness]

    def describe(self, text: str, words: Sequence[Word]) -> list[dict[str, Features]]:
        """For each of these words of the text, its candidates and what their ratings are made from."""
        tags = dict(tag_words(text))
        fixed = words_in_phrases(text, TAGS)
        related = {word: neighbours(word.text.lower(), tags[word]) for word in words if word not in fixed}
        candidates = {
            word: [usable.lower() for usable in usable_substitutes(found, text, word)]
            for word, found in related.items()
            if found
        }
        expectations = load_masked_model(self.device).expectations(text, candidates)
        return [
            {
                candidate: related[word][candidate]._asdict()
                | expectation._asdict()
                | {PART_OF_SPEECH[tags[word]]: 1}
                for candidate, expectation in expectations.get(word, {}).items()
            }
            for word in words
        ]

    def extra_repr_keys(self) -> list[str]:
        return ["strictness", "model_name", "device"]


def rate(candidates: Mapping[str, Features], weights: Mapping[str, float]) -> dict[str, float]:
    """A rating from 0 to 1 for the best candidates for one word, best first."""
    scores = {
        candidate: sum(weights[name] * value for name, value in features.items())
        for candidate, features in candidates.items()
    }
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return {
        candidate: float(expit(scores[candidate] - RIVALRY * scores[ranked[0]] + weights["offset"]))
        for candidate in ranked[:MOST_SUBSTITUTES]
    }


@cache
def _shipped_weights() -> dict[str, float]:
    return json.loads(WEIGHTS_FILE.read_bytes())["weights"]
