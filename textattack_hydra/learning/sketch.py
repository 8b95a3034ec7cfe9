"""The sketch of a victim, and what it expects of a new text's edits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textattack_hydra.edits import LOOKALIKES, TYPOS
from textattack_hydra.evolution.belief import one_thread
from textattack_hydra.learning.from_edits import Calibration, EditModel
from textattack_hydra.learning.from_texts import TextModel
from textattack_hydra.learning.lessons import Lesson
from textattack_hydra.learning.traits import Traits
from textattack_hydra.learning.words import Vocabulary, words_of
from textattack_hydra.substitutes.priors import Guesses

MOST_CLASSES = 200  # the commonest; time and memory grow with them


class Swap(NamedTuple):
    kind: str
    taken: list[str]
    given: list[str]

    @classmethod
    def of(cls, kind: str, old: str, new: str) -> Swap:
        """A typo or a lookalike hides its word, and gives none that would be met again."""
        return cls(kind, words_of(old), [] if kind in (TYPOS, LOOKALIKES) else words_of(new))


class Forecast(NamedTuple):
    mean: np.ndarray
    spread: np.ndarray
    traits: np.ndarray


class Sketch:
    @one_thread
    def __init__(self, rows: Sequence[Lesson], lessons: Sequence[Lesson], is_borrowed: bool = False) -> None:
        """`rows` have the file's labels, over which the victim's own answers in `lessons` prevail."""
        self.is_borrowed = is_borrowed  # whether some lessons are from another run, maybe of another model
        texts = list({tuple(lesson.words): lesson for lesson in (*rows, *lessons)}.values())
        shares = Counter[str]()
        for lesson in texts:
            shares.update(lesson.classes)
        self._classes = sorted(name for name, _ in shares.most_common(MOST_CLASSES))
        self._texts = TextModel(texts or [Lesson([], {})], self._classes)
        self._edits = EditModel(lessons, self._classes) if any(each.trials for each in lessons) else None

    def rival(self, words: Sequence[str], among_not: Sequence[str]) -> str | None:
        """The class that a text is closest to, apart from its own."""
        vocabulary = Vocabulary(words)
        scores = self._texts.weights.of(vocabulary.words, vocabulary.vectors).sum(axis=0)
        others = {name: s for name, s in zip(self._classes, scores, strict=True) if name not in among_not}
        return max(others, key=others.__getitem__, default=None)

    def passage(self, aim: Mapping[str, float]) -> list[str]:
        return self._texts.passage(self._as_vector(aim))

    def unit(self, kind: str, text_traits: Sequence[float]) -> float:
        return float(np.exp(self._calibration(kind).log_unit @ text_traits))

    @one_thread
    def forecast(
        self, swaps: Sequence[Swap], guesses: Guesses, aim: Mapping[str, float], context: Sequence[str]
    ) -> Forecast:
        vocabulary = Vocabulary(word for swap in swaps for word in (*swap.taken, *swap.given))
        words, vectors, toward = vocabulary.words, vocabulary.vectors, self._as_vector(aim)
        taken, given = (vocabulary.counts(bags) for bags in list(zip(*swaps, strict=True))[1:])
        by_texts = (given - taken) @ (self._texts.weights.of(words, vectors) @ toward)
        by_texts *= self._texts.trust * _size(guesses.spread) / _size(by_texts)
        certainty = self._edits.certainty if self._edits else {}
        of_words = [
            vocabulary.rarity,
            np.log1p([self._texts.uses[word] for word in words]) / 2,
            np.array([2 * certainty.get(word, 0.0) for word in words]),
            np.isin(words, context),
        ]
        averages = [side @ trait / side.sum(axis=1).clip(1) for trait in of_words for side in (taken, given)]
        own = guesses.mean, by_texts, np.abs(by_texts), np.log(guesses.spread), 2 * guesses.closeness
        traits = np.column_stack(Traits._make([*own, *averages, np.ones(len(swaps))]))

        calibrations = [self._calibration(swap.kind) for swap in swaps]
        mean = (traits * [each.mean for each in calibrations]).sum(axis=1)
        if self._edits:
            mean += (given - taken) @ (self._edits.weights.of(words, vectors) @ toward) / np.sqrt(2)
        spread = guesses.spread * np.exp((traits * [each.log_spread for each in calibrations]).sum(axis=1))
        kinds = np.array([swap.kind for swap in swaps])
        for same in (kinds == kind for kind in set(kinds)):
            spread[same] *= _size(guesses.spread[same]) / _size(spread[same])
        return Forecast(mean, spread, traits)

    def _calibration(self, kind: str) -> Calibration:
        return self._edits.calibrations[kind] if self._edits else Calibration()

    def _as_vector(self, aim: Mapping[str, float]) -> np.ndarray:
        return np.array([aim.get(name, 0.0) for name in self._classes])


def _size(values: np.ndarray) -> float:
    return float(np.sqrt((values**2).mean())) or 1.0
