"""An audit as one page that needs no network and no other file."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from textattack_hydra.edits import spans_of
from textattack_hydra.evaluation import weaknesses
from textattack_hydra.evaluation.plots import accuracy_svg
from textattack_hydra.messages import counted
from textattack_hydra.reporting.wording import caveats, headline, percent
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import Run
from textattack_hydra.store.summary import PAGE

TEMPLATES = Path(__file__).parent / "templates"
FRAGILE_WORDS = 12


def write_page(run: Run, summary: dict[str, Any], examples: pd.DataFrame) -> Path:
    """Write report.html for a run with one attack."""
    [(attack, figures)] = summary["attacks"].items()
    labelled = summary["settings"]["labelled"]
    script = (TEMPLATES / "report.js").read_text("utf-8")
    page = _environment().get_template("report.html.j2")
    stream = page.stream(
        summary=summary,
        settings=summary["settings"],
        manifest=run.manifest,
        figures=figures,
        headline=headline(figures, examples, labelled),
        caveats=caveats(summary, attack),
        charts=[accuracy_svg(examples, cost) for cost in ("words_changed", "queries_to_success")]
        if figures["counts"]["success"]
        else [],
        classes=weaknesses.by_class(examples),
        words=weaknesses.fragile_words(run.records, FRAGILE_WORDS),
        examples=[_example(record) for record in run.records],
        stop_reasons={stop.value: stop.wording.capitalize() for stop in Stop},
        unsettled=[stop.value for stop in Stop if not stop.settles],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = run.folder / PAGE
    stream.dump(str(path), "utf-8", errors="backslashreplace")  # a text may hold half a surrogate pair
    return path


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, counted=counted, thousands="{:,.0f}".format)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _example(record: Record) -> dict[str, Any]:
    """What report.js shows of a record. It rebuilds changed texts from edits, to keep the page small."""
    untested = record.status == "failure" and not record.stop_reason.settles
    return {
        "id": record.id,
        "outcome": "untested" if untested else record.status,
        "reason": record.stop_reason,
        "context": record.context,
        "text": record.original,
        "label": record.label,
        "answer": record.adversarial_label or record.predicted,
        "edits": spans_of(record.edits),
        "queries": record.queries,
        "minimal": record.proven_minimal,
        "front": [(spans_of(member["edits"]), member["score"], member["success"]) for member in record.front],
        "error": record.error,
    }
