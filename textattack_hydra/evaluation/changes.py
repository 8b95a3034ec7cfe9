"""Figures before and after a change of texts or of model."""

from typing import TypedDict

import numpy as np
import pandas as pd

from textattack_hydra.evaluation import statistics
from textattack_hydra.evaluation.statistics import Estimate


class Change(TypedDict):
    before: Estimate
    after: Estimate
    change: Estimate  # after less before, on the rows that have both
    p: float | None


def change_of_share(before: pd.Series, after: pd.Series) -> Change:
    """Of yes-or-no outcomes, indexed by row."""
    old, new = (statistics.proportion(int(side.sum()), len(side)) for side in (before, after))
    before, after = before.astype(float).align(after.astype(float))
    p = statistics.mcnemar(after, before)["p"]
    return {"before": old, "after": new, "change": statistics.mean(after - before), "p": p}


def change_of_mean(before: pd.Series, after: pd.Series) -> Change:
    """Of numbers indexed by row, NaN where a row has none."""
    before, after = before.align(after)
    old, new, change = (statistics.mean(np.asarray(side)) for side in (before, after, after - before))
    return {"before": old, "after": new, "change": change, "p": statistics.wilcoxon(after, before)["p"]}
