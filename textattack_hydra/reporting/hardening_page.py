"""What hardening changed, as one page that needs no network and no other file."""

from pathlib import Path
from typing import Any

from textattack_hydra.edits import LOOKALIKES, PADDING, TYPOS
from textattack_hydra.evaluation.statistics import Change
from textattack_hydra.reporting.kinds import words_for
from textattack_hydra.reporting.page import page_environment
from textattack_hydra.reporting.wording import percent
from textattack_hydra.store.summary import PAGE

FEW_FAULTS = 0.05  # of the attacked rows: a kind that breaks fewer needs no advice
# What helps where more training rows did not.
BEYOND_TRAINING = {
    TYPOS: "A model that counts whole words loses every mistyped word that it has not met. Give it character "
    'n-grams, as with TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)), or put a spelling corrector '
    "in front of any model.",
    PADDING: "Classify each sentence as well as the whole text.",
    LOOKALIKES: words_for(LOOKALIKES).fix,
}
MORE_FAULTS = "Attack more training rows with a larger --share, or add rows that people have written."


def write_hardening_page(folder: Path, summary: dict[str, Any]) -> Path:
    changes, environment = summary["changes"], page_environment()
    environment.filters["direction"] = _direction
    stream = environment.get_template("hardening.html.j2").stream(
        summary=summary,
        settings=summary["settings"],
        changes=changes,
        title=_title(changes),
        classes=sorted(summary["classes"].items(), key=_weakest_first),
        advice=[
            (words_for(kind).action, BEYOND_TRAINING.get(kind, MORE_FAULTS))
            for kind, change in summary["kinds"].items()
            if (change["after"]["value"] or 0) >= FEW_FAULTS
        ],
    )
    stream.dump(str(folder / PAGE), "utf-8", errors="backslashreplace")
    return folder / PAGE


def _direction(change: Change) -> int:
    """1 for a rise and -1 for a fall, if the interval leaves no doubt of it."""
    low, high = change["change"]["low"], change["change"]["high"]
    return 0 if low is None or high is None else (low > 0) - (high < 0)


def _title(changes: dict[str, Change]) -> str:
    faults = changes["success_rate"]
    if not faults["change"]["n"]:
        return "No row was tested on both models"
    before, after = (percent(each["value"], 0) for each in (faults["before"], faults["after"]))
    title = {
        -1: f"Faults fell from {before} to {after} of attacked rows",
        0: f"No clear change: faults on {before} of attacked rows before, and {after} after",
        1: f"Faults rose from {before} to {after} of attacked rows",
    }[_direction(faults)]
    if "false_positives" in changes and _direction(changes["false_positives"]) > 0:
        return f"{title}, and false positives rose"
    return f"{title}, and clean accuracy fell" if _direction(changes["clean_accuracy"]) < 0 else title


def _weakest_first(entry: tuple[str, dict[str, Change]]) -> tuple[int, float]:
    """By the number of faults that are left, since a share of one or two rows says little."""
    left = entry[1]["success_rate"]["after"]
    return -round((left["value"] or 0) * left["n"]), entry[1]["clean_accuracy"]["change"]["value"] or 0
