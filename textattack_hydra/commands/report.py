"""A run folder's figures, tables, plots and page, from its records alone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from textattack_hydra.evaluation.metrics import examples_of, summarise
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.plots import write_plots
from textattack_hydra.evaluation.quality import add_quality
from textattack_hydra.evaluation.verdict import judge
from textattack_hydra.files.atomic import write_json
from textattack_hydra.options import take_options
from textattack_hydra.reporting.page import write_page
from textattack_hydra.reporting.tables import write_tables
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.folder import refuse_overwriting
from textattack_hydra.store.manifest import MANIFEST
from textattack_hydra.store.run import Run, read_run
from textattack_hydra.victims.ledger import Ledger

SUMMARY = "summary.json"
OUTPUTS = (
    *("results.jsonl", "quality.jsonl", SUMMARY, "report.html", "examples.csv"),
    *("table.md", "table.tex", "table.csv", "success_by_*.png", "words_by_queries.png"),
)


def report(run: str | Path, device: str = "cpu", **options: Any) -> dict[str, Any]:
    """Add any quality `metrics` to a run, write its tables and plots again, and return its summary.

    A run of one attack also gets report.html.
    """
    gate = None
    with suppress(OSError, ValueError, KeyError):  # only an audit has a verdict
        gate = {"fail_under": json.loads((Path(run) / SUMMARY).read_bytes())["verdict"]["fail_under"]}
    return write_findings(read_run(run), MetricOptions(**options), device, gate)


def write_findings(
    run: Run, metrics: MetricOptions, device: str, gate: dict[str, Any] | None = None
) -> dict[str, Any]:
    """`gate` holds the arguments of an audit's verdict."""
    add_quality(run, metrics, device)
    examples = examples_of(run)
    summary = summarise(run, examples)
    if gate is not None:
        summary["verdict"] = judge(summary, run.manifest.rechecks, **gate)._asdict() | gate
    write_json(run.folder / SUMMARY, summary)
    write_tables(run.folder, summary, examples)
    write_plots(run.folder, examples)
    if len(summary["attacks"]) == 1:
        write_page(run, summary, examples)
    return summary


def attack_and_report(
    data: str | Path,
    model: Any,
    attacks: Sequence[str] | None,
    out: Path,
    options: dict[str, Any],
    gate: dict[str, Any] | None = None,
) -> dict[str, Any]:
    metrics = MetricOptions(**take_options(MetricOptions, options))
    settings = Settings.of(data, model, attacks, **options)
    sample = Sample(open_rows(data, settings.columns, settings.encoding), settings)
    refuse_overwriting(out, MANIFEST, OUTPUTS)
    # torch takes seconds to import, so files are checked first.
    from textattack_hydra.runs.run import attack_sample

    attack_sample(settings, sample, out, Ledger(settings.max_queries))
    return write_findings(read_run(out), metrics, settings.device, gate)
