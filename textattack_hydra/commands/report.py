"""From a command's arguments to a run folder, and from its records to its tables, plots and page."""

from functools import partial, reduce
from operator import and_
from pathlib import Path
from typing import Any

import msgspec

from textattack_hydra.evaluation.cases import summarise_table
from textattack_hydra.evaluation.metrics import examples_of, summarise
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.plots import write_plots
from textattack_hydra.evaluation.quality import add_quality
from textattack_hydra.evaluation.verdict import Demand, judge
from textattack_hydra.files.atomic import write_json
from textattack_hydra.reporting.case_tables import write_case_tables
from textattack_hydra.reporting.markdown import write_markdown
from textattack_hydra.reporting.page import write_page
from textattack_hydra.reporting.tables import write_tables
from textattack_hydra.runs.baseline import Earlier
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.decisions import add_decisions
from textattack_hydra.store.folder import refuse_overwriting
from textattack_hydra.store.ledger import LEDGER, read_ledger
from textattack_hydra.store.lessons import LESSONS
from textattack_hydra.store.manifest import MANIFEST, read_manifest
from textattack_hydra.store.roster import BASELINE, ROSTER
from textattack_hydra.store.run import Run, read_run
from textattack_hydra.store.summary import MARKDOWN, PAGE, SUMMARY, WITHDRAWN, read_summary
from textattack_hydra.store.table import is_table, read_layout
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.victims.ledger import Ledger

OUTPUTS = (
    *("results.jsonl", "quality.jsonl", LEDGER, SUMMARY, PAGE, "examples.csv", MARKDOWN, ROSTER, BASELINE),
    LESSONS,
    *("table.md", "table.tex", "table.csv", "success_by_*.png", "words_by_queries.png"),
)


def report(
    run: str | Path, device: str = "cpu", decisions: str | Path | None = None, **options: Any
) -> dict[str, Any]:
    """Add any quality `metrics` to a run, write its tables and plots again, and return its summary.

    A run of one attack also gets report.html. `run` may be the folder of a table, finished or not.
    """
    if is_table(run):
        layout = read_layout(run)
        if decisions or MetricOptions(**options).metrics:
            for each in (begun for case in layout.cases for begun in layout.runs(run, case).values()):
                report(each.folder, device, decisions, **options)
        return report_table(Path(run))
    read_manifest(run)
    add_decisions(Path(run), Decisions.read(decisions) if decisions else Decisions())
    stored, verdict = read_run(run), read_summary(Path(run)).get("verdict")
    # A verdict that was withdrawn, or given by the rules of format 1, stands as it is.
    if verdict and verdict["reason"] != WITHDRAWN and (stored.manifest.format_version > 1 or decisions):
        verdict = _verdict(stored, msgspec.convert(verdict, Demand))
    return write_findings(stored, MetricOptions(**options), device, verdict)


def report_table(folder: Path) -> dict[str, Any]:
    summary, examples = summarise_table(folder)
    write_json(folder / SUMMARY, summary)
    write_case_tables(folder, summary, examples)
    in_every_case = [examples["attack"].isin(list(case["attacks"])) for case in summary["cases"]]
    write_plots(folder, examples[reduce(and_, in_every_case)])
    return summary


def write_findings(
    run: Run, metrics: MetricOptions, device: str, verdict: dict[str, Any] | None = None
) -> dict[str, Any]:
    add_quality(run, metrics, device)
    examples = examples_of(run)
    summary = summarise(run, examples) | {"queries_sent": dict(read_ledger(run.folder))}
    summary |= {"verdict": verdict} if verdict else {}
    write_json(run.folder / SUMMARY, summary)
    if verdict:
        write_markdown(run, summary)
    write_tables(run.folder, summary, examples)
    write_plots(run.folder, examples)
    if len(summary["attacks"]) == 1:
        write_page(run, summary, examples)
    return summary


def attack_and_report(
    data: Any,
    settings: Settings,
    out: Path,
    metrics: MetricOptions,
    demand: Demand | None = None,
    baseline: Earlier | None = None,
    clean_rows: int | None = None,
) -> dict[str, Any]:
    """With a `demand`, it is an audit."""
    sample = Sample(open_rows(data, settings.columns, settings.encoding), settings, baseline=baseline)
    refuse_overwriting(out, MANIFEST, OUTPUTS)
    # torch takes seconds to import, so files are checked first.
    from textattack_hydra.runs.roster import write_roster
    from textattack_hydra.runs.run import attack_sample

    afterwards = None if demand is None else partial(write_roster, settings, sample, out, clean_rows)
    gates = demand is not None and demand.gates(has_baseline=bool(baseline))
    attack_sample(settings, sample, out, Ledger(settings.max_queries), afterwards, gates)
    run = read_run(out)
    return write_findings(run, metrics, settings.device, None if demand is None else _verdict(run, demand))


def _verdict(run: Run, demand: Demand) -> dict[str, Any]:
    return judge(run, demand)._asdict() | msgspec.structs.asdict(demand)
