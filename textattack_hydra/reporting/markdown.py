"""An audit in a few lines of Markdown, to post on a pull request."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from textattack_hydra.evaluation.regression import MEASURES
from textattack_hydra.files.atomic import replacing
from textattack_hydra.messages import counted, few, printable
from textattack_hydra.reporting.wording import percent
from textattack_hydra.store.run import Run
from textattack_hydra.store.summary import MARKDOWN

TITLES = {"passed": "Passed the gate", "weak": "Failed the gate", "broken": "The gate is undecided"}
FIGURES = {"clean_accuracy": MEASURES["clean"], "accuracy_under_attack": MEASURES["attacked"]}
RESULTS = {"passed": "not significantly worse", "weak": "**worse**", "broken": "**undecided**"}
MOST_CLASSES, MOST_FAULTS, MOST_CHARACTERS, CONTEXT = 10, 5, 2000, 60
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def write_markdown(run: Run, summary: dict[str, Any]) -> None:
    verdict, (figures,) = summary["verdict"], summary["attacks"].values()
    is_plain = verdict["outcome"] == "passed" and not verdict.get("gated")
    comparison = verdict.get("baseline")
    parts = [
        f"### {'Audit' if is_plain else TITLES[verdict['outcome']]}: {as_text(summary['settings']['model'])}",
        as_text(verdict["reason"]),
        _comparison(comparison) if comparison else _figures(figures),
        _faults(run, set(comparison["measures"]["attacked"]["overall"]["lost"]) if comparison else set()),
    ]
    with replacing(run.folder / MARKDOWN) as draft:
        draft.write_text("\n\n".join(filter(None, parts)) + "\n", "utf-8")


def as_text(text: object) -> str:
    """With no markup or link. A word joiner keeps GitHub from notifying `@name` or linking `#12`."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(str(text))[:MOST_CHARACTERS])
    return re.sub(r"[@#]", "\\g<0>\u2060", escaped)


def _figures(figures: dict[str, Any]) -> str:
    rows = [
        [title, percent(each["value"]), f"{percent(each['low'])} to {percent(each['high'])}", each["n"]]
        for name, title in FIGURES.items()
        if (each := figures[name])["n"]
    ]
    return _table(["", "Share", "95% interval", "Rows"], rows)


def _comparison(comparison: dict[str, Any]) -> str:
    rows = [
        [
            MEASURES[name],
            as_text(each["label"] or "all"),
            *(percent(each[side] / each["rows"]) for side in ("before", "after")),
            f"{each['rows']:,}",
            RESULTS[each["outcome"]],
            as_text(few(each["lost"])) if each["outcome"] == "weak" else f"{len(each['lost']):,} in all",
        ]
        for name, own in comparison["measures"].items()
        for each in [own["overall"], *[c for c in own["classes"] if c["outcome"] != "passed"][:MOST_CLASSES]]
        if each["rows"]
    ]
    faults = comparison["faults"]
    return (
        _table(["", "Class", "Baseline", "Now", "Rows", "Result", "Rows lost"], rows)
        + f"\n\nOf the baseline's {counted(faults['before'], 'broken row')}, {faults['fixed']:,} now hold. "
        f"Replaying its faults broke {counted(faults['replayed'], 'row')} that the fresh search had not."
    )


def _faults(run: Run, new: set[str]) -> str:
    """The smallest, and first those on rows that held in the baseline."""
    broken = [record for record in run.records if record.edits]
    broken.sort(key=lambda record: (record.id not in new, len(record.edits), record.words))
    rows = []
    for record in broken[:MOST_FAULTS]:
        start, end = max(0, record.edits[0]["start"] - CONTEXT), record.edits[0]["end"] + CONTEXT
        excerpt = "…" * bool(start) + record.original[start:end] + "…" * (end < len(record.original))
        edits = few(f"{edit['original']} → {edit['substitute']}" for edit in record.edits)
        cells = [record.id, excerpt, edits, f"{record.label} → {record.adversarial_label}"]
        rows.append([*map(as_text, cells), *["new" * (record.id in new)] * bool(new)])
    return _table(["Row", "Text", "Edits", "Class", *[""] * bool(new)], rows)


def _table(header: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
