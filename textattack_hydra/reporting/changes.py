"""What `transfer` and `harden` print."""

from collections.abc import Iterable
from typing import Any

from textattack_hydra.evaluation.statistics import Change
from textattack_hydra.messages import counted
from textattack_hydra.reporting.tables import COLUMNS, Column, estimate_cell, print_grid

ACCURACY = Column("clean_accuracy", "Clean accuracy %", 1, 100)
WORDS = Column("words_changed", "Words changed", 2)
FALSE_POSITIVES = Column("false_positives", "False positives %", 2, 100)


def print_transfer(summary: dict[str, Any]) -> None:
    attacks = summary["attacks"]
    _print_changes("Accuracy %", [(name, ACCURACY, figures["accuracy"]) for name, figures in attacks.items()])
    for name, figures in attacks.items():
        rate, interval = estimate_cell(figures["transfer_rate"], ACCURACY)
        print(
            f"{name}: of {counted(figures['accuracy']['before']['n'], 'example')}, the model gets "
            f"{figures['transfer_rate']['n']:,} right before the edits."
            + (f" The edits flip {rate}% {interval} of those." if interval else "")
        )
        if figures["left_out"]:
            print(f"{name}: {figures['left_out']:,} more are left out, for an unknown label or no answer.")


def print_hardening(summary: dict[str, Any]) -> None:
    changes = summary.get("changes")
    if changes:
        columns = {column.key: column for column in (ACCURACY, FALSE_POSITIVES, WORDS, *COLUMNS)}
        _print_changes(
            "Held-out rows", [(columns[key].heading, columns[key], c) for key, c in changes.items()]
        )
    for warning in summary.get("warnings", ()):
        print(warning)
    if shared := summary.get("overlap"):
        print(f"Left out: {counted(len(shared), 'held-out row')} that the training file has too.")
    added = f"{counted(summary['added_rows'], 'row')} added from {counted(summary['faults'], 'fault')}"
    print(f"Training file, with {added}: {summary['enlarged']}")
    if summary["settings"]["share"] and not summary["added_rows"]:
        print("No training row was broken, so there is nothing new to learn. Try a larger --share.")
    if summary["model"]:
        print(f"Hardened model: --model {summary['model']}")
    if summary.get("page"):
        print(f"Before and after: {summary['page']}")
    if not changes or not changes["clean_accuracy"]["after"]["n"]:
        missing = ["--held-out FILE"] * (not changes) + ["--retrained MODEL"] * (not summary["model"])
        first = "" if summary["model"] else "train your model on that file and "
        print(f"To measure the gain, {first}run the command again with {' and '.join(missing)}.")


def _print_changes(heading: str, changes: Iterable[tuple[str, Column, Change]]) -> None:
    """A line for each named change, in its column's units."""
    rows = []
    for name, column, change in changes:
        cells = [
            estimate_cell(each, column) for each in (change["before"], change["after"], change["change"])
        ]
        p = "n/a" if change["p"] is None else f"{change['p']:.2g}"
        rows.append((name, [*cells, (f"{change['change']['n']:,}", ""), (p, "")]))
    print_grid([heading, "Before", "After", "Change on common rows", "Common rows", "p"], rows)
    print("Brackets hold 95% intervals. Common rows have the figure both before and after.")
