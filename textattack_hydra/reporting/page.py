"""An audit as one page that needs no network and no other file."""

import base64
import hashlib
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from textattack_hydra.defaults import OFF
from textattack_hydra.evaluation import weaknesses
from textattack_hydra.evaluation.plots import accuracy_svg
from textattack_hydra.evaluation.statistics import proportion
from textattack_hydra.evaluation.verdict import Demand, standing
from textattack_hydra.messages import counted
from textattack_hydra.reporting import scope
from textattack_hydra.reporting.advice import advise
from textattack_hydra.reporting.kinds import kind_results, words_for
from textattack_hydra.reporting.page_data import OUTCOMES, page_data
from textattack_hydra.reporting.wording import caveats, headline, percent
from textattack_hydra.store.run import Run
from textattack_hydra.store.summary import PAGE

TEMPLATES = Path(__file__).parent / "templates"
# Joined into one script, in which each part may use those before it.
SCRIPTS = ("basics", "decisions", "figures", "texts", "cards", "export", "list", "review")
FRAGILE_WORDS = 12
LEADING_CLASSES = 8


def write_page(run: Run, summary: dict[str, Any], examples: pd.DataFrame) -> Path:
    """Write report.html for a run with one attack."""
    script = "\n".join((TEMPLATES / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    page = page_environment().get_template("report.html.j2")
    stream = page.stream(
        **_findings(run, summary, examples),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = run.folder / PAGE
    stream.dump(str(path), "utf-8", errors="backslashreplace")  # a text may hold half a surrogate pair
    return path


def _findings(run: Run, summary: dict[str, Any], examples: pd.DataFrame) -> dict[str, Any]:
    [(attack, figures)] = summary["attacks"].items()
    settings, verdict = summary["settings"], summary.get("verdict", {})
    demand = msgspec.convert(verdict, Demand)
    # Rows are counted as the gate counts them, so that the page and the verdict agree.
    standings = [(record, standing(record, demand)) for record in run.records]
    tally: Counter[str] = Counter(stands for _, stands in standings)
    tally["unsettled"] += run.manifest.rows - len(run.records)
    exempt = [record.row for record, stands in standings if stands == "exempt"]
    gated = examples[~examples["row"].isin(exempt)]
    classes = weaknesses.by_class(run.records, demand, bool(settings.get("multi_label")))
    words = weaknesses.fragile_words(run.records, FRAGILE_WORDS)
    endings = Counter(
        ("error" if record.status == "error" else stands, record.stop_reason.wording)
        for record, stands in standings
        if stands != "broke"
    )
    has_gate = verdict.get("gated", demand.fail_under is not None)
    return {
        "summary": summary,
        "settings": settings,
        "manifest": run.manifest,
        "figures": figures,
        "verdict": verdict if has_gate or verdict.get("outcome", "passed") != "passed" else None,
        "headline": headline(summary),
        "caveats": caveats(summary, attack),
        "is_unchecked": settings["validator"] == OFF,
        "tally": tally,
        "before": proportion(int(gated["correct"].sum()), int((gated["status"] != "error").sum())),
        "after": proportion(tally["held"], tally.total() - tally["exempt"]),
        "advice": advise(summary, tally, classes, words),
        "tested": scope.tested(run, summary),
        "untested": scope.untested(run, summary, tally),
        "kinds": kind_results(summary, attack),
        "classes": classes,
        "leading_classes": _leading(classes),
        "words": words,
        "charts": [accuracy_svg(gated, cost) for cost in ("words_changed", "queries_to_success")]
        if tally["broke"]
        else [],
        "endings": sorted(endings.items(), key=lambda each: (list(OUTCOMES).index(each[0][0]), -each[1])),
        "outcomes": OUTCOMES,
        "data": page_data(run, summary, demand),
    }


def _leading(classes: list[weaknesses.ClassResult]) -> list[weaknesses.ClassResult]:
    if len(classes) <= LEADING_CLASSES:
        return classes
    return [each for each in classes[:LEADING_CLASSES] if each.failed >= weaknesses.FEWEST_SHOWN]


def _visible(text: str, original: str = "") -> str:
    """With code points for what cannot be seen, and for foreign letters put into a plain `original`."""
    was_plain = bool(original) and original.isascii()
    return "".join(
        f"‹U+{ord(each):04X}›"
        if not each.isprintable() or (was_plain and each.isalpha() and not each.isascii())
        else each
        for each in text
    )


def page_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent,
        counted=counted,
        thousands="{:,.0f}".format,
        words_for=words_for,
        address=lambda filters: "#" + urlencode(filters, errors="replace"),
        visible=_visible,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "sort_keys": True}
    return environment
