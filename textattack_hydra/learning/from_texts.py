"""Which words speak for which class, from whole texts: a ridge regression."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textattack_hydra.learning.lessons import Lesson
from textattack_hydra.learning.words import Doubt, Vocabulary, solve

# Not fitted:
DOUBT, NOISE = Doubt(shared=1.0, own=0.6), 4.0
HALF_TRUSTED = 100  # texts
LEAST_USES = 3  # of a word in a passage, so that it is neither a stray nor somebody's secret
PASSAGE_WORDS = 40


class TextModel:
    def __init__(self, lessons: Sequence[Lesson], classes: Sequence[str]) -> None:
        bags = [lesson.words for lesson in lessons]
        self.uses = Counter(word for bag in bags for word in bag)
        self.trust = len(bags) / (len(bags) + HALF_TRUSTED)
        vocabulary = Vocabulary(self.uses)
        texts = sparse.diags_array([max(len(bag), 1) ** -0.5 for bag in bags]) @ vocabulary.counts(bags)
        shares = np.array([[lesson.classes.get(name, 0.0) for name in classes] for lesson in lessons], float)

        def covariance(values: np.ndarray) -> np.ndarray:
            weights = vocabulary.weights(texts.T @ values, DOUBT)
            return texts @ vocabulary.totals(weights) + NOISE * values

        self.weights = vocabulary.weights(texts.T @ solve(covariance, shares - shares.mean(axis=0)), DOUBT)
        self._common = [word for word in vocabulary.words if self.uses[word] >= LEAST_USES and word.isalpha()]
        self._of_common = vocabulary.totals(self.weights)[[vocabulary.places[word] for word in self._common]]

    def passage(self, aim: np.ndarray) -> list[str]:
        """The words that most serve the aim, strongest first."""
        strengths = self._of_common @ aim
        return [self._common[n] for n in np.argsort(-strengths)[:PASSAGE_WORDS] if strengths[n] > 0]
