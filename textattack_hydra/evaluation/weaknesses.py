"""Where an audited model is weak: a verdict in plain words, its classes and its fragile words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from textattack_hydra.evaluation.caveats import counted
from textattack_hydra.evaluation.metrics import accuracies
from textattack_hydra.runs.records import Record


class Verdict(NamedTuple):
    headline: str
    detail: str


@dataclass
class FragileWord:
    word: str = ""
    rows: int = 0  # broken rows in which it was changed
    alone: int = 0  # of those, the rows with no other change
    substitutes: Counter[str] = field(default_factory=Counter)


def verdict(figures: dict[str, Any], examples: pd.DataFrame, labelled: bool) -> Verdict:
    counts = figures["counts"]
    noun = "correct prediction" if labelled else "prediction"
    attacked = counted(counts["attacked"], noun)
    if not counts["attacked"]:
        return Verdict(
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
        headline = f"Swapping words broke {percent(figures['success_rate']['value'], 0)} of {noun}s"
        detail = (
            f"The attack flipped {counts['success']:,} of {attacked}. A typical broken row has "
            f"{counted(words, 'word')} changed, and first flipped at query {queries:,}."
        )
    else:
        headline = "No attack succeeded"
        detail = (
            f"The attack flipped none of {attacked}. That is no proof of robustness: "
            "a larger budget or other substitutes may do better."
        )
    return Verdict("Too many rows went untested to judge the model" if untested else headline, detail)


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


def by_class(examples: pd.DataFrame) -> list[dict[str, Any]]:
    """Each class's accuracies and the class it is most often turned into, the weakest first."""
    classes = [
        {"name": name, "turned_into": next(iter(rows["adversarial_label"].mode()), None), **accuracies(rows)}
        for name, rows in examples[examples["status"] != "error"].groupby("label")
    ]
    return sorted(classes, key=lambda figures: figures["accuracy_under_attack"]["value"])


def fragile_words(records: Iterable[Record], limit: int) -> list[FragileWord]:
    """The words that were changed in the most broken rows, regardless of case."""
    words: dict[str, FragileWord] = defaultdict(FragileWord)
    for record in records:
        swaps = {(edit["original"].lower(), edit["substitute"].lower()) for edit in record["edits"]}
        for word, substitute in sorted(swaps):
            words[word].substitutes[substitute] += 1
        for word in {word for word, _ in swaps}:
            words[word].word = word
            words[word].rows += 1
            words[word].alone += len(record["edits"]) == 1
    return sorted(words.values(), key=lambda each: (-each.rows, -each.alone, each.word))[:limit]
