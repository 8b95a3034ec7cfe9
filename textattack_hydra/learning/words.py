"""A weight for each word and class, of which similar words share a part."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from textattack_hydra.substitutes.priors import describe_words
from textattack_hydra.substitutes.words import find_words

MOST_WORDS = 300  # of a text
TOLERANCE, MOST_ITERATIONS = 1e-3, 200

Linear = Callable[[np.ndarray], np.ndarray]


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(word.text.lower() for word in find_words(text)))[:MOST_WORDS]


class Doubt(NamedTuple):
    """The variance of a word's weight before any evidence."""

    shared: float
    own: float


@dataclass(frozen=True)
class Weights:
    """The last axis of each array is the class."""

    shared: np.ndarray  # by dimension of the word vectors
    own: np.ndarray
    places: dict[str, int]  # of the words in `own`

    def of(self, words: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        weights: np.ndarray = vectors @ self.shared
        known = [n for n, word in enumerate(words) if word in self.places]
        weights[known] += self.own[[self.places[words[n]] for n in known]]
        return weights


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = sorted(set(words))
        self.places = {word: place for place, word in enumerate(self.words)}
        self.vectors, self.rarity = describe_words(self.words)

    def counts(self, bags: Sequence[Sequence[str]]) -> sparse.csr_array:
        """A row for each bag, and a column for each word."""
        columns = np.array([self.places[word] for bag in bags for word in bag], dtype=int)
        starts = np.cumsum([0, *map(len, bags)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(bags), len(self.words)))

    def weights(self, pulls: np.ndarray, doubt: Doubt) -> Weights:
        """Where the evidence draws each word's weight by so much, against the doubt."""
        shared = doubt.shared * (self.vectors.T @ pulls.astype(np.float32))
        return Weights(shared, doubt.own * pulls, self.places)

    def totals(self, weights: Weights) -> np.ndarray:
        """Of its own words, from weights that it made."""
        totals: np.ndarray = self.vectors @ weights.shared + weights.own
        return totals


def solve(covariance: Linear, observed: np.ndarray) -> np.ndarray:
    """The covariance of the observations is too large to form, so it is only ever applied."""
    shape, size = observed.shape, observed.size
    operator = LinearOperator((size, size), lambda flat: covariance(flat.reshape(shape)), dtype=float)
    solution: np.ndarray = cg(operator, observed.ravel(), rtol=TOLERANCE, maxiter=MOST_ITERATIONS)[0]
    return solution.reshape(shape)
