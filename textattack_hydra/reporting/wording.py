"""The sentences about a run, in the same words in every output."""

from typing import Any, NamedTuple

import pandas as pd

from textattack_hydra.messages import counted
from textattack_hydra.stops import Stop


class Headline(NamedTuple):
    title: str
    detail: str


def caveats(summary: dict[str, Any], attack: str) -> list[str]:
    figures = summary["attacks"][attack]
    counts = figures["counts"]
    notes = []
    if counts["records"] < summary["rows"]:
        notes.append(
            f"The run is unfinished: {counts['records']:,} of {counted(summary['rows'], 'row')} done. "
            "Run the same command again to go on."
        )
    for status, effect in [
        ("failure", "which is no evidence of robustness"),
        ("error", "left out of every figure"),
    ]:
        for reason, number in figures["stop_reasons"][status].items():
            if not Stop(reason).settles:
                notes.append(f"{counted(number, 'row')} {Stop(reason).wording}, {effect}.")
    if counts["doubtful"]:
        notes.append(
            f"{counted(counts['doubtful'], 'row')} had only doubtful flips, which are not counted as faults."
        )
    return notes


def headline(figures: dict[str, Any], examples: pd.DataFrame, labelled: bool) -> Headline:
    counts = figures["counts"]
    noun = "correct prediction" if labelled else "prediction"
    attacked = counted(counts["attacked"], noun)
    if not counts["attacked"]:
        return Headline(
            "No row was attacked",
            "This run says nothing about the model's robustness. Check the labels and the rows listed below.",
        )
    held = sum(
        number for reason, number in figures["stop_reasons"]["failure"].items() if Stop(reason).settles
    )
    untested = counts["failure"] - held > max(counts["success"], held)
    if counts["success"]:
        broken = examples[examples["success"]]
        words, queries = (
            int(broken[cost].quantile(0.5, interpolation="higher"))
            for cost in ("words_changed", "queries_to_success")
        )
        title = f"Swapping words broke {percent(figures['success_rate']['value'], 0)} of {noun}s"
        detail = (
            f"The attack flipped {counts['success']:,} of {attacked}. A typical broken row has "
            f"{counted(words, 'word')} changed, and first flipped at query {queries:,}."
        )
    else:
        title = "No attack succeeded"
        detail = (
            f"The attack flipped none of {attacked}. That is no proof of robustness: "
            "a larger budget or other substitutes may do better."
        )
    return Headline("Too many rows went untested to judge the model" if untested else title, detail)


def percent(share: float | None, decimals: int = 1) -> str:
    """A share that reads as 0% or 100% only when it is."""
    if share is None:
        return "n/a"
    step = 10**-decimals / 100
    if 0 < share <= step / 2:
        return f"under {step:.{decimals}%}"
    if 1 - step / 2 <= share < 1:
        return f"over {1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"
