"""A run folder's figures, tables, plots and page, from its records alone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from textattack_hydra.evaluation.metrics import summarise
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.plots import write_plots
from textattack_hydra.evaluation.quality import add_quality
from textattack_hydra.evaluation.report import write_report
from textattack_hydra.evaluation.tables import write_tables
from textattack_hydra.options import take_options
from textattack_hydra.runs.folder import refuse_overwriting
from textattack_hydra.runs.records import MANIFEST
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings

OUTPUTS = (
    *("results.jsonl", "quality.jsonl", "summary.json", "report.html", "examples.csv"),
    *("table.md", "table.tex", "table.csv", "success_by_*.png", "words_by_queries.png"),
)


def report(run: str | Path, device: str = "cpu", **options: Any) -> dict[str, Any]:
    """Add any quality `metrics` to a run, write its tables and plots again, and return its summary.

    A run of one attack also gets report.html.
    """
    add_quality(run, MetricOptions(**options), device)
    summary = summarise(run)
    if (earlier := Path(run) / "summary.json").exists():
        with suppress(ValueError, KeyError):
            summary["verdict"] = json.loads(earlier.read_bytes())["verdict"]  # an audit's
    write_tables(run, summary)
    write_plots(run)
    if len(summary["attacks"]) == 1:
        write_report(run, summary)
    return summary


def run_and_report(
    data: str | Path, model: Any, attacks: Sequence[str] | None, out: str | Path, options: dict[str, Any]
) -> dict[str, Any]:
    measuring = take_options(MetricOptions, options)
    MetricOptions(**measuring)  # a mistyped metric is refused before the run, not after it
    settings = Settings.of(data, model, attacks, **options)
    sample = Sample(open_rows(data, settings.columns, settings.encoding), settings)
    refuse_overwriting(Path(out), MANIFEST, OUTPUTS)
    # TextAttack takes seconds to import, so files are checked first.
    from textattack_hydra.runs.run import run

    run(settings, sample, Path(out))
    return report(out, settings.device, **measuring)
