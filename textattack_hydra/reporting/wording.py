"""The sentences about a run, in the same words in every output."""

from typing import Any, NamedTuple

import pandas as pd

from textattack_hydra.stops import Stop

DOUBTFUL_ROWS = (
    ("failure", Stop.TIMED_OUT, "{} timed out unbroken, which is no evidence of robustness."),
    ("failure", Stop.NO_SUBSTITUTES, "{} had no word to substitute, which is no evidence of robustness."),
    ("failure", Stop.UNCONFIRMED, "{} flipped once but not again, so the model is unsteady."),
    ("error", Stop.VICTIM_ERROR, "The model gave no usable answer on {}, left out of every figure."),
    ("error", Stop.ATTACK_ERROR, "The attack itself failed on {}, left out of every figure."),
    ("error", Stop.BAD_ROW, "{} had a bad text or label, left out of every figure."),
)


class Headline(NamedTuple):
    title: str
    detail: str


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def caveats(summary: dict[str, Any], attack: str) -> list[str]:
    figures = summary["attacks"][attack]
    counts = figures["counts"]
    notes = []
    if counts["records"] < summary["rows"]:
        notes.append(
            f"The run is unfinished: {counts['records']:,} of {counted(summary['rows'], 'row')} done. "
            "Run the same command again to go on."
        )
    for status, reason, wording in DOUBTFUL_ROWS:
        if number := figures["stop_reasons"][status].get(reason):
            notes.append(wording.format(counted(number, "row")))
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
    untested = counts["inconclusive"] > max(counts["success"], counts["failure"] - counts["inconclusive"])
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
