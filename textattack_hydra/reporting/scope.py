"""What an audit tested, and what it left untested."""

from collections import Counter
from typing import Any

from textattack_hydra.defaults import LOCAL, OFF
from textattack_hydra.edits import KINDS, SYNONYMS
from textattack_hydra.messages import counted, few
from textattack_hydra.reporting.kinds import kind_results
from textattack_hydra.reporting.wording import listed
from textattack_hydra.store.run import Run


def tested(run: Run, summary: dict[str, Any]) -> list[str]:
    manifest, settings = run.manifest, summary["settings"]
    rows = counted(manifest.rows, "row")
    if manifest.is_sample:
        rows = f"a sample of {rows}" + (f" from {manifest.eligible_rows:,}" if manifest.eligible_rows else "")
    seen = "only the model's labels" if settings.get("mode") == "decision" else "the model's scores"
    lines = [f"The audit covers {rows}."]
    if settings.get("evade") is not None:
        lines.append(f"It attacked only the class “{settings['evade']}”.")
    if kinds := _tried_kinds(summary):
        lines.append(f"It tried {listed(kinds)}.")
    lines.append(f"The search saw {seen}, and could ask up to {settings['budget']:,} queries for each row.")
    if isinstance(threshold := settings.get("threshold"), dict):
        each = few(f"{value:g} for “{name}”" for name, value in threshold.items())
        lines.append(f"The model was judged at these thresholds: {each}.")
    elif threshold is not None:
        lines.append(f"The model was judged at a threshold of {threshold:g}.")
    if isinstance(target := settings.get("target"), dict):
        aims = {name: aim if isinstance(aim, list) else [aim] for name, aim in target.items()}
        each = few(f"“{name}” to “{'” or “'.join(map(str, aim))}”" for name, aim in aims.items())
        lines.append(f"Only these flips count: {each}.")
    if settings.get("multi_label") and settings.get("evade") is None:
        lines.append("A row may have several labels, and any change in their set is a flip.")
    if settings["validator"] != OFF and SYNONYMS in kinds:
        reader = "A validator" if settings["validator"] == LOCAL else "A validator and a language model"
        lines.append(f"{reader} checked that swapped words keep the meaning.")
    if decisions := run.decisions.entries:
        lines.append(f"The figures follow {counted(len(decisions), 'decision')} on which flips are real.")
    return lines


def untested(run: Run, summary: dict[str, Any], tally: Counter[str]) -> list[str]:
    settings, lines = summary["settings"], []
    if absent := [kind for kind in KINDS if kind not in _tried_kinds(summary)]:
        lines.append(f"The audit did not try {listed(absent)}.")
    if not settings["labelled"]:
        lines.append("The data has no labels, so this page shows how steady the model is, not how accurate.")
    if settings.get("evade") is not None:
        lines.append("Rows of other classes were left alone, so this page says nothing of false alarms.")
    if tally["exempt"]:
        exempt = counted(tally["exempt"], "row")
        lines.append(f"The figures leave out {exempt} whose class is the target, or was not attacked.")
    if any(record.context is not None for record in run.records):
        lines.append("The first text of each pair was never edited.")
    if protected := settings.get("protect"):
        lines.append(f"These were protected from edits: {few(protected)}.")
    return [*lines, "A row that held may still break under a stronger attack."]


def _tried_kinds(summary: dict[str, Any]) -> list[str]:
    [attack] = summary["attacks"]
    idle = {each.name for each in kind_results(summary, attack) if not each.tested}
    return [kind for kind in summary["settings"]["edits"] if kind not in idle]
