"""What is known of an edit, or of a text, that may bear on the victim's answer."""

import math
from typing import NamedTuple

import numpy as np

TEXT_TRAITS = 3
USUAL_WORDS, LEAST_MARGIN = 25, 0.1


class Traits(NamedTuple):
    """An entry for each edit. All are of a size near 1. Stored lessons hold them in this order."""

    guess: np.ndarray  # the mean that holds for any victim
    by_texts: np.ndarray  # the effect that the file's rows suggest
    size_by_texts: np.ndarray
    log_spread: np.ndarray
    closeness: np.ndarray
    # Of the words taken, and of those given:
    taken_rarity: np.ndarray
    given_rarity: np.ndarray
    taken_use: np.ndarray  # in the file
    given_use: np.ndarray
    taken_certainty: np.ndarray  # from earlier answers
    given_certainty: np.ndarray
    taken_in_context: np.ndarray  # in a pair's other text
    given_in_context: np.ndarray
    constant: np.ndarray


USUAL_WEIGHTS = np.array([{"guess": 1.0, "by_texts": 0.5}.get(name, 0.0) for name in Traits._fields])


def text_traits(words: int, margin: float) -> list[float]:
    return [1.0, math.log(max(words, 1) / USUAL_WORDS), math.log(abs(margin) + LEAST_MARGIN)]
