"""The fast search, with first guesses from a sketch of the victim, and notes for the next sketch."""

import math
from functools import partial
from itertools import chain
from random import Random
from typing import NamedTuple

import numpy as np

from textattack_hydra.attack.criterion import Criterion
from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.fast import MIXED, Fast, FastText
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.evolution.belief import Evidence
from textattack_hydra.evolution.effort import Effort
from textattack_hydra.learning.lessons import Change, Lesson, Trials
from textattack_hydra.learning.sketch import Forecast, Sketch, Swap
from textattack_hydra.learning.traits import text_traits
from textattack_hydra.learning.words import words_of
from textattack_hydra.stops import Stop
from textattack_hydra.victims.label_sets import members


class Waits(NamedTuple):
    """As shares of the usual. The wait for a first flip is divided between two searches."""

    for_smaller: float
    with_sketch: float
    without: float


# Not fitted:
WITH_SCORES, WITH_LABELS = Waits(0.8, 0.36, 0.24), Waits(0.6, 0.4, 0.5)
LONGER_IF_BORROWED = 2  # the wait without the sketch, where the first search may have been led astray
TREND = 0.5  # how far a text's effects may be larger or smaller than the forecast, or even opposed to it
DECIMALS = 2  # that a lesson keeps, so that the rounding of another batch size seldom reaches it


class Learner:
    """For one example. The sketch never has the last word: what it cannot break is searched without it."""

    def __init__(self, fast: Fast, sketch: Sketch) -> None:
        self._effort, self._sketch = fast.effort, sketch
        self._trials: dict[str, Trials] = {}

    def __call__(self, problem: TextProblem, rng: Random) -> SearchResult:
        text = FastText(problem, rng, self._effort)
        waits = WITH_SCORES if text.margins else WITH_LABELS
        result = self._with_sketch(
            problem, text, _shortened(text.effort, waits.for_smaller, waits.with_sketch)
        )
        if problem.referee.success(None) or result.stop != Stop.CONVERGED:
            return result
        without = waits.without * (LONGER_IF_BORROWED if self._sketch.is_borrowed else 1)
        return text.search(text.prior, _shortened(text.effort, waits.for_smaller, without))

    def lesson(self, example: Example, criterion: Criterion) -> Lesson:
        answer = criterion.original
        if criterion.mode == "score" and (scores := answer.brief().scores):
            classes = {name: round(float(score), DECIMALS) for name, score in scores.items()}
        else:
            names = members(answer.label) if answer.scale == "labels" else [str(answer.label)]
            classes = dict.fromkeys(names, 1.0)
        return Lesson(words_of(example.text), classes, self._trials)

    def _with_sketch(self, problem: TextProblem, text: FastText, effort: Effort) -> SearchResult:
        example, sketch = problem.example, self._sketch
        words, aim = words_of(example.text), self._aim(problem)
        swaps = [
            Swap.of(kind, example.text[start:end], new)
            for kind, (start, end, new) in zip(text.kinds, chain(*problem.choices), strict=True)
        ]
        forecast = sketch.forecast(swaps, text.guesses, aim, words_of(" ".join(example.others)))
        traits = text_traits(len(words), max(text.margins)) if text.margins else []
        prior = text.prior._replace(
            mean=forecast.mean,
            spread=forecast.spread,
            trend=TREND * forecast.mean,
            unit=sketch.unit(text.kinds[0], traits) if traits else 1.0,
        )
        passage = [word for word in sketch.passage(aim) if word not in words]
        teach = None if text.kind == MIXED else partial(self._note, text, swaps, forecast, aim, traits)
        return text.search(prior, effort, [passage] if passage else [], teach)

    def _aim(self, problem: TextProblem) -> dict[str, float]:
        criterion, scores = problem.referee.criterion, problem.referee.original.answer.scores
        aim = {name: -1 / len(criterion.to_lose) for name in criterion.to_lose}
        others = {name: score for name, score in (scores or {}).items() if name not in aim}
        rival = criterion.target or max(others, key=others.__getitem__, default=None)
        rival = rival or self._sketch.rival(words_of(problem.example.text), criterion.to_lose)
        return aim | ({rival: 1.0} if rival else {})

    def _note(
        self,
        text: FastText,
        swaps: list[Swap],
        forecast: Forecast,
        aim: dict[str, float],
        traits: list[float],
        evidence: Evidence,
    ) -> None:
        changes, prior = [], evidence.prior
        for edit, position, mean, spread in zip(
            evidence.edits, prior.positions.tolist(), _brief(prior.mean), _brief(prior.spread), strict=True
        ):
            if edit is None:
                changes.append(Change(position, mean, spread))
            else:
                number = int(np.searchsorted(text.prior.positions, position)) + edit[1] - 1
                usual, swap = _brief(text.guesses.spread[[number]])[0], swaps[number]
                changes.append(Change(position, mean, usual, *swap[1:], _brief(forecast.traits[number])))
        self._trials[text.kind] = Trials(
            aim=aim,
            changes=changes,
            asked=[np.flatnonzero(row).tolist() for row in evidence.asked],
            shifts=_brief(evidence.shifts),
            variances=_brief(evidence.variances.clip(10**-DECIMALS)),
            offset_variance=evidence.offset_variance,
            text_traits=[] if evidence.offset_variance else _brief(np.array(traits)),
            log_unit=round(math.log(evidence.unit), DECIMALS),
        )


def _shortened(effort: Effort, for_smaller: float, for_first: float) -> Effort:
    return effort._replace(patience=effort.patience * for_smaller, share_for_first=for_first / for_smaller)


def _brief(values: np.ndarray) -> list[float]:
    if not np.isfinite(values).all():  # this fails the row; stored, it would fail every later fit
        raise FloatingPointError("The search met a number that is not finite.")
    rounded: list[float] = values.astype(float).round(DECIMALS).tolist()
    return rounded
