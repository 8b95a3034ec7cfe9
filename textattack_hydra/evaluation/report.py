"""An audit as one page that needs no network and no other file."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation import weaknesses
from textattack_hydra.evaluation.caveats import caveats, counted
from textattack_hydra.evaluation.metrics import INCONCLUSIVE, load_examples
from textattack_hydra.evaluation.plots import accuracy_svg
from textattack_hydra.runs.records import Edit, Record, read_manifest, read_records

REPORT = "report.html"
TEMPLATES = Path(__file__).parent / "templates"
FRAGILE_WORDS = 12
STOP_REASONS = {
    "converged": "The search stopped improving",
    "generations": "The search used all its generations",
    "budget spent": "The query budget ran out",
    "over cap": "Flipped only by changing too many words",
    "repeats": "The search found nothing new to ask",
    "unconfirmed": "A flip did not repeat",
    "timed out": "The time limit ran out",
    "no substitutes": "No word had a substitute",
    "misclassified": "Wrong before any change",
    "already at target": "Already in the target class",
    "bad row": "A bad text or label",
    "attack error": "The attack itself failed",
    "victim error": "The model gave no usable answer",
}


def write_report(folder: str | Path, summary: dict[str, Any]) -> Path:
    """Write report.html for a run with one attack, given that run's `summarise`."""
    if len(summary["attacks"]) != 1:
        raise SetupError(
            f"A report covers one attack, and {folder} has {len(summary['attacks'])}. Read its table.md."
        )
    [(attack, figures)] = summary["attacks"].items()
    labelled = summary["settings"]["labelled"]
    examples = load_examples(folder)
    records = sorted(read_records(folder), key=lambda record: record["row"])
    script = (TEMPLATES / "report.js").read_text("utf-8")
    page = _environment().get_template("report.html.j2")
    stream = page.stream(
        summary=summary,
        settings=summary["settings"],
        manifest=read_manifest(folder),
        figures=figures,
        verdict=weaknesses.verdict(figures, examples, labelled),
        caveats=caveats(summary, attack),
        charts=[accuracy_svg(examples, cost) for cost in ("words_changed", "queries_to_success")]
        if figures["counts"]["success"]
        else [],
        classes=weaknesses.by_class(examples),
        words=weaknesses.fragile_words(records, FRAGILE_WORDS),
        examples=[_example(record) for record in records],
        stop_reasons=STOP_REASONS,
        inconclusive=INCONCLUSIVE,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = Path(folder) / REPORT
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
    environment.filters.update(percent=weaknesses.percent, counted=counted, thousands="{:,.0f}".format)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _example(record: Record) -> dict[str, Any]:
    """What report.js shows of a record. It rebuilds changed texts from edits, to keep the page small."""

    def brief(edits: list[Edit]) -> list[tuple[int, int, str]]:
        return sorted((edit["start"], edit["end"], edit["substitute"]) for edit in edits)

    untested = record["status"] == "failure" and record["stop_reason"] in INCONCLUSIVE
    return {
        "id": record["id"],
        "outcome": "untested" if untested else record["status"],
        "reason": record["stop_reason"],
        "context": record["context"],
        "text": record["original"],
        "label": record["label"],
        "answer": record["adversarial_label"] or record["predicted"],
        "edits": brief(record["edits"]),
        "queries": record["queries"],
        "minimal": record["proven_minimal"],
        "front": [(brief(member["edits"]), member["score"], member["success"]) for member in record["front"]],
        "error": record["error"],
    }
