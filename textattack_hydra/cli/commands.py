"""Each command calls its Python function and prints. The docstrings are the help texts."""

from pathlib import Path
from typing import Any

import textattack_hydra

PASSED, WEAK, BAD_SETUP, BROKEN, INTERRUPTED = 0, 1, 2, 3, 130


def audit(**options: Any) -> int:
    """Attack one model on a file of examples, and write a report."""
    summary = textattack_hydra.audit(**options)
    _print_run(summary, options["out"])
    verdict = summary["verdict"]
    if verdict["outcome"] != "passed" or verdict["gated"]:
        print(f"{verdict['outcome'].capitalize()}: {verdict['reason']}")
    return {"passed": PASSED, "weak": WEAK, "broken": BROKEN}[verdict["outcome"]]


def compare(**options: Any) -> None:
    """Run several attacks side by side, on equal terms."""
    _print_run(textattack_hydra.compare(**options), options["out"])


def table(**options: Any) -> None:
    """Compare attacks over data sets, models and seeds, and write the table of a paper."""
    _print_run(textattack_hydra.table(**options), options["out"])


def report(**options: Any) -> None:
    """Write a run's tables, plots and page again, adding any costly metrics."""
    _print_run(textattack_hydra.report(**options), options["run"])


def transfer(**options: Any) -> None:
    """Ask another model about a run's original and adversarial texts."""
    from textattack_hydra.reporting.changes import print_transfer

    print_transfer(textattack_hydra.transfer(**options))


def harden(**options: Any) -> None:
    """Add adversarial rows to a training file, train on it, and measure the gain."""
    from textattack_hydra.reporting.changes import print_hardening

    print_hardening(textattack_hydra.harden(**options))


def write_review(**options: Any) -> None:
    """Write a blind, shuffled sheet of runs' examples, with originals mixed in."""
    sheet = textattack_hydra.write_review(**options)
    print(f"Give each rater a copy of {sheet} and the instructions beside it. Keep key.json from them.")


def read_review(folder: str, sheets: list[str], encoding: str | None) -> None:
    """Read filled sheets: validity, naturality and agreement."""
    print(textattack_hydra.read_review(folder, sheets, encoding))


def _print_run(summary: dict[str, Any], folder: str) -> None:
    from textattack_hydra.reporting.case_tables import print_case_tables
    from textattack_hydra.reporting.tables import print_table

    (print_case_tables if "cases" in summary else print_table)(summary)
    print(f"Records, tables and plots: {folder}")
    if len(summary.get("attacks", ())) == 1:
        print(f"Report: {Path(folder) / 'report.html'}")
