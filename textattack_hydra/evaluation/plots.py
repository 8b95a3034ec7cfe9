"""Plots of examples from `load_examples`, of one run or of several pooled."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter
from numpy.typing import NDArray

from textattack_hydra.evaluation import statistics

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers do so in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MARKERS = "osD^vPX<>"
UNDER_ATTACK = "#d95f30"  # legible on the page's light theme and on its dark one
STYLE: Any = {
    "text.parse_math": False,  # a $ in an attack's name is a $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa1a9",
    "axes.grid": True,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "hydratext",  # the same ids each time
}


def write_plots(folder: Path, examples: pd.DataFrame) -> None:
    plot_success_by_queries(examples, folder / "success_by_queries.png")
    plot_success_by_words(examples, folder / "success_by_words.png")
    plot_words_by_queries(examples, folder / "words_by_queries.png")


def plot_success_by_queries(examples: pd.DataFrame, path: str | Path) -> None:
    with _plot(path, "Query budget", "Success") as axes:
        _success_curves(axes, examples, "queries_to_success", 1, max(10, examples["queries"].max()))
        _query_axis(axes)


def plot_success_by_words(examples: pd.DataFrame, path: str | Path) -> None:
    with _plot(path, "Words changed, at most", "Success") as axes:
        widest = max(0.01, examples["modification_rate"].max())
        _success_curves(axes, examples, "modification_rate", 0, widest * 1.04)
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def plot_words_by_queries(examples: pd.DataFrame, path: str | Path) -> None:
    """A point for each attack, with 95% intervals. The lower left is best."""
    with _plot(path, "Queries per attacked row", "Words changed in a success") as axes:
        for (name, rows), colour, marker in zip(_by_attack(examples), cycle(COLOURS), cycle(MARKERS)):
            x, y = (statistics.mean(rows[name], rows["unit"]) for name in ("queries", "modification_rate"))
            point = np.array([[each["low"], each["value"], each["high"]] for each in (x, y)], dtype=float)
            (left, across, right), (bottom, up, top) = point
            axes.plot([left, right, np.nan, across, across], [up, up, np.nan, bottom, top], c=colour, lw=1)
            # Few changed words mean little when only the easy rows were broken.
            axes.plot(across, up, marker, c=colour, ms=7, gid=f"{name}: {rows['success'].mean():.0%} success")
        if examples["success"].any():
            _query_axis(axes)
        axes.set_ylim(bottom=0, top=axes.get_ylim()[1] * 1.05)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def accuracy_svg(examples: pd.DataFrame, cost: str) -> str:
    """An <svg> of one attack's accuracy against a limit on "words_changed" or "queries_to_success"."""
    by_words = cost == "words_changed"
    end = max(4, examples[cost].max() + 1) if by_words else max(10, examples["queries"].max())
    limits, broken = broken_by(examples[cost], 0 if by_words else 1, end)
    accuracy = (examples["correct"].sum() - broken) / (examples["status"] != "error").sum()
    drawing = StringIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(4.9, 2.5), layout="constrained")
        axes = figure.add_subplot(xlim=(limits[0], end), ylim=(0, 1.02))
        axes.step(limits, accuracy, where="post", c=UNDER_ATTACK, lw=1.8, clip_on=False, zorder=3)
        axes.fill_between(limits, accuracy, step="post", color=UNDER_ATTACK, alpha=0.08, lw=0, zorder=2)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(which="both", length=0, pad=5, labelsize=9, labelcolor="#5b6470")
        axes.grid(color="#808890", alpha=0.22)
        if by_words:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            _query_axis(axes)
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(drawing, format="svg", metadata=no_metadata, transparent=True)
    return "<svg" + drawing.getvalue().partition("<svg")[2]


def broken_by(costs: pd.Series, start: float, end: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """The corners of a staircase: limits from start to end, and how many successes cost at most each."""
    paid = np.sort(costs.dropna().to_numpy())
    limits = np.unique([start, *paid, end])
    return limits, np.searchsorted(paid, limits, side="right")


def _query_axis(axes: Axes) -> None:
    """A logarithmic x axis with plain numbers, and enough of them when it spans little."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 200 else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _success_curves(axes: Axes, examples: pd.DataFrame, cost: str, start: float, end: float) -> None:
    for (name, rows), colour, dashes in zip(_by_attack(examples), cycle(COLOURS), cycle(DASHES)):
        limits, broken = broken_by(rows[cost], start, end)
        axes.step(limits, broken / len(rows), where="post", c=colour, ls=dashes, gid=name)
    axes.set(xlim=(start, end), ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _by_attack(examples: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    return iter(examples[examples["attacked"]].groupby("attack", sort=False))


@contextmanager
def _plot(path: str | Path, x_label: str, y_label: str) -> Iterator[Axes]:
    # A bare Figure, since pyplot would choose a backend and keep state in the caller's program.
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 4.2), layout="constrained")
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        yield axes
        if axes.lines:
            # Given outright, or Matplotlib would leave out a name that starts with an underscore.
            named = [line for line in axes.lines if line.get_gid()]
            figure.legend(named, [line.get_gid() for line in named], loc="outside right upper")
        else:
            axes.text(0.5, 0.5, "No row was attacked", ha="center", transform=axes.transAxes)
        figure.savefig(path)
