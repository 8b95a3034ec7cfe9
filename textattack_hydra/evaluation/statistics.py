"""Estimates with 95% intervals, and paired tests. A figure that cannot be had is None, never NaN.

`units` names the row behind each value. A row's repeats, over seeds or models, are not independent, so they
are resampled and tested together. Without `units`, each value has a row of its own.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

RESAMPLES = 2000
DRAWS_AT_ONCE = 2_000_000  # bounds the bootstrap's memory
Z = float(stats.norm.ppf(0.975))


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    n: int  # the rows behind it


class PairedTest(TypedDict):
    difference: float | None  # the mean of (ours - theirs)
    p: float | None  # two-sided
    n: int


def no_estimate() -> Estimate:
    return {"value": None, "low": None, "high": None, "n": 0}


def proportion(count: int, total: int) -> Estimate:
    """A share with Wilson's interval, which stays honest at 0% and 100%."""
    if total == 0:
        return no_estimate()
    low, high = _wilson(count / total, total)
    return {"value": count / total, "low": low, "high": high, "n": total}


def share(outcomes: ArrayLike, units: ArrayLike) -> Estimate:
    """Of the yes-or-no outcomes that are not NaN. The interval takes a row's repeats to say nothing new."""
    counts, repeats = _totals(units, outcomes)
    if not len(repeats):
        return no_estimate()
    value = float(counts.sum() / repeats.sum())
    rows = repeats.sum() ** 2 / (repeats**2).sum()  # Kish's: fewer, if some rows weigh more than others
    low, high = _wilson(value, rows)
    return {"value": value, "low": low, "high": high, "n": len(repeats)}


def mean(values: ArrayLike, units: ArrayLike | None = None) -> Estimate:
    """The mean of the values that are not NaN."""
    return _ratio(*_totals(units, values))


def rise(before: ArrayLike, after: ArrayLike, units: ArrayLike | None = None) -> Estimate:
    """The relative growth of a total. A mean of each row's growth would divide by zero on clean rows."""
    old, new, _ = _totals(units, before, after)
    return _ratio(new - old, old)


def mcnemar(ours: ArrayLike, theirs: ArrayLike, units: ArrayLike | None = None) -> PairedTest:
    """McNemar's exact test of two paired yes-or-no outcomes. A row's repeats change sides together."""
    left, right, repeats = _totals(units, ours, theirs)
    leads = (left - right).astype(int)
    lesser = int(min(leads[leads > 0].sum(), -leads[leads < 0].sum()))
    return _test(leads, repeats, min(1, 2 * _chance_of_at_most(lesser, np.abs(leads[leads != 0]))))


def _chance_of_at_most(total: int, sizes: NDArray[np.int64]) -> float:
    """That the sizes add up to no more than `total`, when a coin decides whether each one counts."""
    (usual, usual_rows), *others = Counter(sizes.tolist()).most_common() or [(1, 0)]
    chances = np.ones(1)  # of each sum of the other sizes
    for size, rows in others:
        sums = np.zeros(size * rows + 1)
        sums[::size] = stats.binom.pmf(np.arange(rows + 1), rows, 0.5)
        chances = np.convolve(chances, sums)
    return float(chances @ stats.binom.cdf((total - np.arange(len(chances))) // usual, usual_rows, 0.5))


def chance_of_decline(before: Sequence[bool], after: Sequence[bool]) -> float:
    """A one-sided p for paired outcomes: the smaller of McNemar's exact test and Fisher's.

    McNemar's sees a small shift among many rows. Fisher's sees a few rows that are all lost.
    """
    rows, old, new = len(before), sum(before), sum(after)
    if new >= old:
        return 1.0
    lost = sum(was and not now for was, now in zip(before, after, strict=True))
    gained = lost - (old - new)
    paired = stats.binom.cdf(gained, lost + gained, 0.5)
    return float(min(paired, stats.hypergeom.cdf(new, 2 * rows, old + new, rows)))


def wilcoxon(ours: ArrayLike, theirs: ArrayLike, units: ArrayLike | None = None) -> PairedTest:
    """Wilcoxon's signed-rank test of each row's mean difference, leaving out those that are zero."""
    left, right, repeats = _totals(units, ours, theirs)
    differences = np.round((left - right) / repeats, 12)  # or rounding error would break ties between ranks
    unequal = differences[differences != 0]
    return _test(differences * repeats, repeats, stats.wilcoxon(unequal).pvalue if len(unequal) else 1)


class Change(TypedDict):
    before: Estimate
    after: Estimate
    change: Estimate  # after less before, on the rows that have both
    p: float | None


def change_of_share(before: pd.Series, after: pd.Series) -> Change:
    """Of yes-or-no outcomes, indexed by row."""
    old, new = (proportion(int(side.sum()), len(side)) for side in (before, after))
    before, after = before.astype(float).align(after.astype(float))
    p = mcnemar(after, before)["p"]
    return {"before": old, "after": new, "change": _paired_change(*_totals(None, before, after)[:2]), "p": p}


def change_of_mean(before: pd.Series, after: pd.Series) -> Change:
    """Of numbers indexed by row, NaN where a row has none."""
    before, after = before.align(after)
    old, new, change = (mean(np.asarray(side)) for side in (before, after, after - before))
    return {"before": old, "after": new, "change": change, "p": wilcoxon(after, before)["p"]}


def _paired_change(before: NDArray[np.float64], after: NDArray[np.float64]) -> Estimate:
    """With Newcombe's interval (1998, method 10), which is not empty when all the rows agree."""
    if not (rows := len(before)):
        return no_estimate()
    old, new = before.mean(), after.mean()
    (old_low, old_high), (new_low, new_high) = _wilson(old, rows), _wilson(new, rows)
    spread = rows**2 * np.sqrt(old * (1 - old) * new * (1 - new))
    agreement = rows**2 * ((before * after).mean() - old * new)
    correlation = (max(agreement - rows / 2, 0) if agreement > 0 else agreement) / spread if spread else 0

    def reach(one: float, other: float) -> float:
        return float(np.sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0)))

    change = float(new - old)
    low, high = change - reach(new - new_low, old_high - old), change + reach(new_high - new, old - old_low)
    return {"value": change, "low": low, "high": high, "n": rows}


def _wilson(value: float, rows: float) -> tuple[float, float]:
    """SciPy's takes only a whole number of rows."""
    reach = Z * np.sqrt(Z**2 + 4 * rows * value * (1 - value))
    low, high = ((2 * rows * value + Z**2 + side) / (2 * (rows + Z**2)) for side in (-reach, reach))
    return float(low) if value > 0 else 0.0, float(high) if value < 1 else 1.0


def _test(differences: NDArray[Any], repeats: NDArray[np.float64], p: float) -> PairedTest:
    if not len(repeats):
        return {"difference": None, "p": None, "n": 0}
    return {"difference": float(differences.sum() / repeats.sum()), "p": float(p), "n": len(repeats)}


def _totals(units: ArrayLike | None, *columns: ArrayLike) -> NDArray[np.float64]:
    """Each column's total for each row, and then its number of repeats. What holds a NaN is left out.

    The rows are sorted, so that their order cannot matter.
    """
    table = np.array([*columns, np.ones(np.shape(columns[0]))], dtype=float)
    is_complete = ~np.isnan(table).any(axis=0)
    table = table[:, is_complete]
    if units is not None:
        places = pd.factorize(np.asarray(units)[is_complete])[0]
        table = np.array([np.bincount(places, column) for column in table], dtype=float)
    return table[:, np.lexsort(table)]


def _ratio(above: NDArray[np.float64], below: NDArray[np.float64]) -> Estimate:
    """Of two totals, with the interval of a bootstrap over the rows."""

    def ratio(above: NDArray[np.float64], below: NDArray[np.float64], axis: int) -> Any:
        return above.sum(axis) / below.sum(axis)

    if not (rows := len(above)):
        return no_estimate()
    low = high = np.nan
    with warnings.catch_warnings():
        # There can be a total of zero to divide by. That figure is then None.
        warnings.simplefilter("ignore", RuntimeWarning)
        value = ratio(above, below, -1)
        if rows > 1:
            low, high = stats.bootstrap(
                (above, below),
                ratio,
                paired=True,
                n_resamples=RESAMPLES,
                batch=max(1, DRAWS_AT_ONCE // rows),
                method="percentile",
                rng=0,
            ).confidence_interval
    return {"value": _finite(value), "low": _finite(low), "high": _finite(high), "n": rows}


def _finite(number: float) -> float | None:
    return float(number) if np.isfinite(number) else None
