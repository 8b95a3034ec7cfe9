"""Estimates with 95% intervals, and paired tests. A figure that cannot be had is None, never NaN."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

RESAMPLES = 2000
DRAWS_AT_ONCE = 2_000_000  # bounds the bootstrap's memory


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
    low, high = _wilson(count, total)
    return {"value": count / total, "low": low, "high": high, "n": total}


def mean(values: ArrayLike) -> Estimate:
    """The mean of the values that are not NaN."""
    return _bootstrap(np.mean, _complete_rows(values))


def rise(before: ArrayLike, after: ArrayLike) -> Estimate:
    """The relative growth of a total. A mean of each row's growth would divide by zero on clean rows."""

    def growth(old: NDArray[np.float64], new: NDArray[np.float64], axis: int) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return new.sum(axis) / old.sum(axis) - 1

    return _bootstrap(growth, _complete_rows(before, after))


def mcnemar(ours: ArrayLike, theirs: ArrayLike) -> PairedTest:
    """McNemar's exact test of two paired yes-or-no outcomes."""
    return _paired(ours, theirs, lambda unequal: stats.binomtest(int((unequal > 0).sum()), len(unequal)))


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


def wilcoxon(ours: ArrayLike, theirs: ArrayLike) -> PairedTest:
    """Wilcoxon's signed-rank test, leaving out equal pairs."""
    return _paired(ours, theirs, stats.wilcoxon)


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
    return {"before": old, "after": new, "change": _paired_change(*_complete_rows(before, after)), "p": p}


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
    (old_low, old_high), (new_low, new_high) = (_wilson(int(side.sum()), rows) for side in (before, after))
    spread = rows**2 * np.sqrt(old * (1 - old) * new * (1 - new))
    agreement = rows**2 * ((before * after).mean() - old * new)
    correlation = (max(agreement - rows / 2, 0) if agreement > 0 else agreement) / spread if spread else 0

    def reach(one: float, other: float) -> float:
        return float(np.sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0)))

    change = float(new - old)
    low, high = change - reach(new - new_low, old_high - old), change + reach(new_high - new, old - old_low)
    return {"value": change, "low": low, "high": high, "n": rows}


def _wilson(count: int, total: int) -> tuple[float, float]:
    low, high = stats.binomtest(count, total).proportion_ci(method="wilson")
    return float(low), float(high)


def _paired(ours: ArrayLike, theirs: ArrayLike, test: Callable[[NDArray[np.float64]], Any]) -> PairedTest:
    left, right = _complete_rows(ours, theirs)
    if len(left) == 0:
        return {"difference": None, "p": None, "n": 0}
    differences = np.round(left - right, 12)  # or rounding error would break ties between ranks
    unequal = differences[differences != 0]
    p = float(test(unequal).pvalue) if len(unequal) else 1.0
    return {"difference": float(differences.mean()), "p": p, "n": len(differences)}


def _complete_rows(*columns: ArrayLike) -> NDArray[np.float64]:
    """Stack the columns without the rows that hold a NaN, sorted so that their order cannot matter."""
    table = np.array(columns, dtype=float)
    table = table[:, ~np.isnan(table).any(axis=0)]
    return table[:, np.lexsort(table)]


def _bootstrap(statistic: Callable[..., Any], columns: NDArray[np.float64]) -> Estimate:
    rows = columns.shape[1]
    if rows == 0:
        return no_estimate()
    low = high = np.nan
    if rows > 1:
        with warnings.catch_warnings():
            # A resample can have a total of zero to divide by. That bound is then None.
            warnings.simplefilter("ignore", RuntimeWarning)
            low, high = stats.bootstrap(
                tuple(columns),
                statistic,
                paired=True,
                n_resamples=RESAMPLES,
                batch=max(1, DRAWS_AT_ONCE // rows),
                method="percentile",
                rng=0,
            ).confidence_interval
    value = statistic(*columns, axis=-1)
    return {"value": _finite(value), "low": _finite(low), "high": _finite(high), "n": rows}


def _finite(number: float) -> float | None:
    return float(number) if np.isfinite(number) else None
