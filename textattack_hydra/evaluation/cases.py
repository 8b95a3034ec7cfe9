"""From the runs of a table to the figures of each case, and of all the cases pooled."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation import statistics
from textattack_hydra.evaluation.metrics import case_examples, summarise_examples
from textattack_hydra.store.run import Run
from textattack_hydra.store.table import Case, Layout, read_layout


def summarise_table(folder: Path) -> tuple[dict[str, Any], pd.DataFrame]:
    """The findings as plain JSON data, and the examples behind them."""
    layout, cases, parts, waiting = read_layout(folder), [], [], []
    for case in layout.cases:
        if runs := layout.runs(folder, case):
            parts.append(case_examples(case, runs))
            cases.append(_of_case(layout, case, runs, parts[-1]))
        else:
            waiting.append([case.data, case.model])
    if not cases:
        raise SetupError(f"No run of the table in {folder} has begun. Run `hydratext table` again.")
    examples = pd.concat(parts, ignore_index=True)
    summary = {"seeds": layout.seeds, "budgets": layout.budgets, "cases": cases, "not_begun": waiting}
    return summary | {"pooled": _pooled(layout, cases, examples)}, examples


def _of_case(layout: Layout, case: Case, runs: Mapping[int, Run], examples: pd.DataFrame) -> dict[str, Any]:
    manifest = next(iter(runs.values())).manifest
    settings = manifest.settings
    apart = {name for run in runs.values() for name in run.manifest.settings["own_edits"]}
    return {
        **{key: getattr(case, key) for key in ("data", "model", "data_source", "model_source")},
        "settings": {key: value for key, value in settings.items() if key != "search_seed"},
        "rows": manifest.rows,
        "own_edits": [name for name in case.attacks if name in apart],
        "quality_tools": {key: tool for run in runs.values() for key, tool in run.quality.tools.items()},
        "attacks": _figures(layout, examples, case.attacks, [settings]),
    }


def _pooled(layout: Layout, cases: Sequence[dict[str, Any]], examples: pd.DataFrame) -> dict[str, Any] | None:
    """An attack that skipped the hard cases would look better than it is, so it needs to have them all."""
    attacks = [name for name in cases[0]["attacks"] if all(name in case["attacks"] for case in cases)]
    if len(cases) == 1 or not attacks:
        return None
    return {
        "own_edits": [name for name in attacks if any(name in case["own_edits"] for case in cases)],
        "attacks": _figures(layout, examples, attacks, [case["settings"] for case in cases]),
    }


def _figures(
    layout: Layout, examples: pd.DataFrame, attacks: Sequence[str], settings: Sequence[Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    """No run says what would have happened beyond its own budget."""
    budgets = [budget for budget in layout.budgets if all(budget <= each["budget"] for each in settings)]
    figures = summarise_examples(examples, attacks, budgets)
    if not all(each["labelled"] for each in settings):  # a model always agrees with itself
        for own in figures.values():
            own["clean_accuracy"] = statistics.no_estimate() | {"spread": None}
    return figures
