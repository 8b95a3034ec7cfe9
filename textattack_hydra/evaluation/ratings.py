"""Raters' filled sheets, and the figures of the paper's human study (section 4.5) that follow from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.statistics import Estimate, proportion
from textattack_hydra.files.tables import cell_value, open_table
from textattack_hydra.victims.classes import class_key

ITEM, TEXT, CLASS, NATURALITY = "item", "text", "class", "naturality"
_RATINGS = ("1", "2", "3", "4", "5")


class Entry(TypedDict):
    item: str  # shared by equal texts, which the sheet shows once
    run: str
    id: str
    context: str | None
    text: str
    label: str


class Group(TypedDict):
    name: str
    success_rate: float | None
    entries: list[Entry]


class Key(TypedDict):
    classes: list[str]
    groups: list[Group]


class Judgements(NamedTuple):
    """One rater's answers, by item."""

    classes: dict[str, str]
    naturality: dict[str, int]


@dataclass(frozen=True)
class Figures:
    """What the raters made of one attack's examples, or of the originals. Rates are fractions."""

    validity: Estimate
    naturality: float | None
    class_agreement: float | None  # Krippendorff's alpha
    naturality_agreement: float | None
    success_rate: float | None
    valid_success_rate: float | None


@dataclass(frozen=True)
class Review:
    raters: int
    groups: dict[str, Figures]

    def __str__(self) -> str:
        table = pd.DataFrame.from_dict(
            {name: _cells(row) for name, row in self.groups.items()}, orient="index"
        )
        return (
            f"{table.to_string()}\n\nRaters: {self.raters}. Valid: more than half chose the original class "
            "(95% interval).\nNaturality: 1 machine to 5 person. Agreement: Krippendorff's alpha on class / "
            "naturality."
        )


def _cells(figures: Figures) -> dict[str, str]:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    valid, alphas = figures.validity, (figures.class_agreement, figures.naturality_agreement)
    interval = f" [{valid['low']:.1%}, {valid['high']:.1%}]" if valid["n"] else ""
    return {
        "judged": str(valid["n"]),
        "valid": shown(valid["value"], ".1%") + interval,
        "naturality": shown(figures.naturality, ".2f"),
        "agreement": " / ".join(shown(alpha, ".2f") for alpha in alphas),
        "success": shown(figures.success_rate, ".1%"),
        "valid success": shown(figures.valid_success_rate, ".1%"),
    }


def entries_by_item(key: Key) -> dict[str, Entry]:
    return {entry["item"]: entry for group in key["groups"] for entry in group["entries"]}


def read_sheet(path: Path, key: Key, encoding: str | None) -> Judgements:
    table = open_table(path, (ITEM, TEXT, CLASS, NATURALITY), encoding)
    columns = [table.matching([name]) for name in (ITEM, TEXT, CLASS, NATURALITY)]
    if any(len(found) != 1 for found in columns):
        raise SetupError(
            f"{path} needs one column each named {ITEM}, {TEXT}, {CLASS} and {NATURALITY}, and has "
            f"{list(table.header)}."
        )
    texts = {item: cell_value(entry["text"]) for item, entry in entries_by_item(key).items()}
    known_texts, classes = set(texts.values()), set(map(class_key, key["classes"]))
    answers, seen = Judgements({}, {}), set()
    for number, cells in enumerate(table, 1):
        item, text, choice, rating = (cell_value(cells[column]) for (column,) in columns)
        item, row = item.casefold(), f"Row {number} of {path} (item {item!r})"
        if item not in texts:
            raise SetupError(f"{row} is not in this review. Delete the row, or use the sheet's own key.")
        if item in seen:
            raise SetupError(f"{row} repeats an item. Give each rater a sheet, with each item once.")
        # A text that the spreadsheet garbled does no harm, but another item's text does.
        if text != texts[item] and text in known_texts:
            raise SetupError(f"{row} has another item's text, as after sorting one column alone. Undo that.")
        if choice and class_key(choice) not in classes:
            raise SetupError(
                f"{row} has the class {choice!r}. Use one of {key['classes']}, or leave it empty."
            )
        if rating and rating not in _RATINGS:
            raise SetupError(f"{row} has the naturality {rating!r}. Use 1, 2, 3, 4 or 5, or leave it empty.")
        seen.add(item)
        if choice:
            answers.classes[item] = class_key(choice)
        if rating:
            answers.naturality[item] = int(rating)
    if not any(answers):
        raise SetupError(f"{path} has not been filled in.")
    return answers


def tally(key: Key, raters: Sequence[Judgements]) -> Review:
    return Review(len(raters), {group["name"]: _figures(group, raters) for group in key["groups"]})


def _figures(group: Group, raters: Sequence[Judgements]) -> Figures:
    items = [entry["item"] for entry in group["entries"]]
    votes = {item: [rater.classes[item] for rater in raters if item in rater.classes] for item in items}
    ratings = {
        item: [rater.naturality[item] for rater in raters if item in rater.naturality] for item in items
    }
    valid = [
        2 * cast.count(class_key(entry["label"])) > len(cast)
        for entry in group["entries"]
        if (cast := votes[entry["item"]])
    ]
    means = [fmean(ratings[item]) for item in items if ratings[item]]
    success = group["success_rate"]
    return Figures(
        validity=proportion(sum(valid), len(valid)),
        naturality=fmean(means) if means else None,
        class_agreement=_alpha(votes, lambda one, other: one != other),
        naturality_agreement=_alpha(ratings, lambda one, other: (one - other) ** 2),
        success_rate=success,
        valid_success_rate=success * fmean(valid) if success is not None and valid else None,
    )


def _alpha(answers: dict[str, list[Any]], distance: Callable[[Any, Any], float]) -> float | None:
    """Krippendorff's alpha, which allows for skipped items. It needs an item with two answers."""
    from nltk.metrics.agreement import AnnotationTask

    paired = [
        (index, item, answer)
        for item, given in answers.items()
        if len(given) > 1
        for index, answer in enumerate(given)
    ]
    return float(AnnotationTask(paired, distance).alpha()) if paired else None
