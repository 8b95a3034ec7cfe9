"""A run folder's figures, tables, plots and page, from its records alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_hydra.evaluation.metrics import summarise
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.plots import write_plots
from textattack_hydra.evaluation.quality import add_quality
from textattack_hydra.evaluation.report import write_report
from textattack_hydra.evaluation.tables import write_tables
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings, take_options


def report(run: str | Path, device: str = "cpu", **options: Any) -> dict[str, Any]:
    """Add any quality `metrics` to a run, write its tables and plots again, and return its summary.

    A run of one attack also gets report.html.
    """
    wanted = MetricOptions(**options)
    add_quality(run, wanted.metrics, wanted.judge, wanted.grammar, wanted.language_model, device)
    summary = summarise(run)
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
    from textattack_hydra.runs.run import (
        run,
    )  # TextAttack takes seconds to import, so files are checked first

    run(settings, sample, Path(out))
    return report(out, settings.device, **measuring)
