"""Fit the fast search's numbers again, and print them beside the shipped ones. Nothing is overwritten.

Each victim is asked about every single edit of some texts, and about a few random sets of edits.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.optimize import least_squares, minimize
from scipy.special import log_softmax
from scipy.stats import iqr

from benchmarks import victims
from benchmarks.common import COUNTER_FITTED, DISTILBERT, FILES, print_table
from textattack_hydra.evolution import belief, scores_and_labels
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.priors import Guesses, Weights, guess_effects

# The LSTMs and NLI are left out, so that they can show how the numbers carry over.
CASES = ["cnn-mr", "cnn-imdb", "cnn-ag_news", "bert-mr", "distilbert-mr"]
MEAN_WEIGHTS = ("spread", "charge_lost", "shift_with_tone")
SPREAD_WEIGHTS = tuple(name for name in Weights._fields if name not in (*MEAN_WEIGHTS, "trend"))
SET_SIZES = (2, 3, 4, 6) * 4
FEWEST_EDITS = 10  # with fewer, a text's typical effect is mostly chance


class Measurement(NamedTuple):
    """One victim's margins for one text, in log-odds against the class that was closest at the start."""

    guess: Callable[[Weights], Guesses]
    positions: np.ndarray
    original: float
    singles: np.ndarray
    sets: np.ndarray  # a row of zeros and ones for each set of edits
    set_margins: np.ndarray

    @property
    def typical_effect(self) -> float:
        return root_mean_square(self.singles - self.original)

    @property
    def effects(self) -> np.ndarray:
        return (self.singles - self.original) / self.typical_effect

    def stretched(self, ratio: float, gap: float) -> Measurement:
        """The margins as the belief reads them, under a ceiling."""
        margins = {name: getattr(self, name) for name in ("original", "singles", "set_margins")}
        ceiling = ratio * np.abs(np.hstack(list(margins.values()))).max() + gap
        return self._replace(**{name: ceiling * np.arctanh(raw / ceiling) for name, raw in margins.items()})


def root_mean_square(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def only(**weights: float) -> Weights:
    """The prior is linear in its weights, so with one of them at 1 it gives that weight's feature."""
    return Weights(**dict.fromkeys(Weights._fields, 0.0) | weights)


def fit_spread(texts: Sequence[Measurement]) -> dict[str, float]:
    """A log-linear regression of the effects' sizes, with a level for each text.

    It is fitted as a Poisson regression is, since many effects are exactly 0 and have no logarithm.
    """
    features = [np.log([text.guess(only(**{name: 1})).spread for name in SPREAD_WEIGHTS]) for text in texts]
    sizes = [np.abs(text.effects) for text in texts]

    def loss(weights):
        total = sum(size @ log_softmax(weights @ rows) for size, rows in zip(sizes, features, strict=True))
        return -total / sum(map(len, sizes))

    return dict(zip(SPREAD_WEIGHTS, minimize(loss, np.zeros(len(SPREAD_WEIGHTS))).x, strict=True))


def fit_mean(texts: Sequence[Measurement], spread_weights: dict[str, float]) -> dict[str, float]:
    """Least squares, with each effect over its spread."""
    features, effects = [], []
    for text in texts:
        guesses = [text.guess(only(**spread_weights, **{name: 1})) for name in MEAN_WEIGHTS]
        features.append([guess.mean / guess.spread for guess in guesses])
        effects.append(text.effects / guesses[0].spread)
    weights, *_ = np.linalg.lstsq(np.hstack(features).T, np.hstack(effects), rcond=None)
    return dict(zip(MEAN_WEIGHTS, weights, strict=True))


def fit_covariance(texts: Sequence[Measurement], weights: dict[str, float]) -> dict[str, float]:
    """Least squares of the product of two edits' residuals on what the two have in common.

    A text's own typical effect is its unit, which makes what all its edits share come out a little low.
    """
    gram, moments = np.zeros((6, 6)), np.zeros(6)
    for text in texts:
        guesses = text.guess(only(**weights, trend=1))
        residuals = (text.effects - guesses.mean) / guesses.spread
        shift = guesses.valence_shift / guesses.spread
        alike, here = guesses.directions @ guesses.directions.T, text.positions[:, None] == text.positions
        parts = [alike, here * alike**2, here, np.eye(len(here)), np.ones_like(alike), np.outer(shift, shift)]
        columns = np.reshape(parts, (len(parts), -1))
        # A text counts by its edits, not by its pairs of them, or the longest would decide alone.
        gram += columns @ columns.T / len(here)
        moments += columns @ np.outer(residuals, residuals).ravel() / len(here)
    *shares, drift, trend = np.linalg.solve(gram, moments)
    deviations = np.sqrt(np.maximum([drift, trend], 0))
    names = ("ALIKE", "ALIKE_HERE", "HERE", "OWN", "DRIFT", "trend")
    return dict(zip(names, [*np.divide(shares, sum(shares)), *deviations], strict=True))


def fit_unit(texts: Sequence[Measurement], log_odds: Sequence[float]) -> dict[str, float]:
    """A typical effect as a function of the victim's log-odds for the original, by least squares of logs."""
    margins, typical = np.abs(log_odds), [text.typical_effect for text in texts]
    fit = least_squares(
        lambda unit: np.log((np.sqrt(unit[0] * margins) + unit[1]) / typical), [1, 1], bounds=(0, np.inf)
    )
    return {"UNIT_GROWTH": fit.x[0], "UNIT_FLOOR": fit.x[1]}


def fit_distance(texts: Sequence[Measurement]) -> dict[str, float]:
    """By quartiles, since the few texts that nothing moves are any distance from the boundary."""
    distances = [-text.original / text.typical_effect for text in texts]
    return {"DISTANCE": np.median(distances), "DISTANCE_DEVIATION": iqr(distances, scale="normal")}


def interplay(texts: Sequence[Measurement], ratio: float, gap: float) -> float:
    """The variance, for each further edit, of a set's stretched margin about the sum of its effects."""
    variances = []
    for text in (text.stretched(ratio, gap) for text in texts):
        errors = (text.set_margins - text.original) / text.typical_effect - text.sets @ text.effects
        variances.append((errors**2).sum() / (text.sets.sum(axis=1) - 1).sum())
    return float(np.median(variances))


def fit_ceiling(texts: Sequence[Measurement]) -> dict[str, float]:
    """The ceiling under which effects add up best. The grid's top is as good as no ceiling."""
    grid = product((1, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 5), (0.03, 0.1, 0.3, 1, 3))
    ratio, gap = min(grid, key=lambda ceiling: interplay(texts, *ceiling))
    return {"CEILING_RATIO": ratio, "CEILING_GAP": gap}


def fit_prior(texts: Sequence[Measurement]) -> dict[str, float]:
    weights = fit_spread(texts)
    weights |= fit_mean(texts, weights)
    return weights | fit_covariance(texts, weights)


def refit(measured: Sequence[Measurement]) -> dict[str, float]:
    """All but the ceiling is fitted under the shipped ceiling, so that it compares with what is shipped."""
    ceiling = scores_and_labels.CEILING_RATIO, scores_and_labels.CEILING_GAP
    texts = [text.stretched(*ceiling) for text in measured]
    unit = fit_unit(texts, [text.original for text in measured])
    added = {"INTERPLAY": interplay(measured, *ceiling)}
    return fit_prior(texts) | added | unit | fit_distance(texts) | fit_ceiling(measured)


def load_victim(kind: str, dataset: str, data: Path) -> Callable[[list[str]], np.ndarray]:
    """A function from texts to logits."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = DISTILBERT if kind == "distilbert" else victims.ensure(kind, dataset, data)
    if kind in ("cnn", "lstm"):
        return getattr(victims, f"{kind}_{dataset}")
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name).eval()

    def logits(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return model(input_ids=ids, attention_mask=mask).logits

    return lambda texts: victims.predict(logits, tokenizer(texts, truncation=True)["input_ids"])


def measure(text: str, slots, victim, rng: np.random.Generator) -> Measurement:
    edits = [(slot, substitute) for slot in slots for substitute in slot.substitutes]
    positions = np.repeat(np.arange(len(slots)), [len(slot.substitutes) for slot in slots])
    sets = np.zeros((len(SET_SIZES), len(edits)))
    for row, size in zip(sets, SET_SIZES, strict=True):
        for position in rng.permutation(len(slots))[:size]:
            row[rng.choice(np.flatnonzero(positions == position))] = 1

    def edited(row: np.ndarray) -> str:
        result = text
        for slot, substitute in (edits[edit] for edit in np.flatnonzero(row)[::-1]):
            result = result[: slot.start] + substitute + result[slot.end :]
        return result

    logits = victim([text, *map(edited, np.eye(len(edits))), *map(edited, sets)]).astype(float)
    rival, predicted = np.argsort(logits[0])[-2:]
    (original,), singles, set_margins = np.split(logits[:, rival] - logits[:, predicted], [1, 1 + len(edits)])
    return Measurement(partial(guess_effects, text, slots), positions, original, singles, sets, set_margins)


def measure_case(case: str, data: Path, rows: int, seed: int) -> list[Measurement]:
    """Texts of 10 to 100 words, with WordNet's substitutes and the counter-fitted ones in turn."""
    kind, dataset = case.split("-")
    victim, rng = load_victim(kind, dataset, data), np.random.default_rng(seed)
    sources = [load_substitutes("wordnet"), load_substitutes(data / COUNTER_FITTED)]
    measured: list[Measurement] = []
    for text in rng.permutation(pd.read_csv(data / FILES[dataset])["text"]):
        if not 10 <= len(text.split()) <= 100:
            continue
        slots = sources[len(measured) % len(sources)].slots(text)
        if len(slots) > 1 and sum(len(slot.substitutes) for slot in slots) >= FEWEST_EDITS:
            measurement = measure(text, slots, victim, rng)
            measured += [measurement] if measurement.typical_effect else []
        if len(measured) == rows:
            break
    print(f"{case}: {len(measured)} texts, {sum(len(m.singles) for m in measured):,} edits", file=sys.stderr)
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, laid out as in docs/benchmarks.md")
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="VICTIM-DATASET")
    parser.add_argument("--rows", type=int, default=50, help="texts for each case")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    groups: dict[str, list[Measurement]] = {"all": []}
    for case in options.cases:
        measured = measure_case(case, options.data, options.rows, options.seed)
        groups["all"] += measured
        groups.setdefault(case.split("-")[0], []).extend(measured)
    fits = [refit(texts) for texts in groups.values()]
    shipped = Weights()._asdict() | vars(belief) | vars(scores_and_labels)
    print_table(
        ["number", "shipped", *(f"refit, {group}" for group in groups)],
        [[name, shipped[name], *(f"{fit[name]:.3f}" for fit in fits)] for name in fits[0]],
    )


if __name__ == "__main__":
    main()
