"""Whether a run's adversarial examples also fool another model."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.evaluation import statistics
from textattack_hydra.evaluation.changes import change_of_share
from textattack_hydra.evaluation.options import TRANSFER_OPTIONS
from textattack_hydra.runs.folder import write_json
from textattack_hydra.runs.records import Record, read_manifest, read_records
from textattack_hydra.runs.rows import Columns, Row, Rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.runs.tables import Cells, Table


def transfer(run: str | Path, model: Any, out: str | Path | None = None, **options: Any) -> dict[str, Any]:
    """Another model's accuracy on the rows that each of a run's attacks broke, before and after the edits.

    The options are those of `hydratext transfer`. What is returned is also written to out/transfer.json.
    """
    if unknown := sorted(options.keys() - TRANSFER_OPTIONS):
        raise SetupError(f"There is no option {unknown[0]!r}. They are: {', '.join(TRANSFER_OPTIONS)}.")
    source = read_manifest(run)["settings"]
    settings = Settings.of(run, model, None, **options)
    summary = {"run": str(run), "source_model": source["model"], "model": settings.describe()["model"]}
    path = None if out is None else Path(out) / "transfer.json"
    if path and path.exists() and not summary.items() <= json.loads(path.read_bytes()).items():
        raise SetupError(f"{path} holds another transfer. Use another --out.")
    if next(_successes(run), None) is None:
        raise SetupError(f"{run} has no adversarial example to transfer.")
    header = ["context", "original", "label"] if source["columns"]["pair"] else ["original", "label"]
    table = Table(str(run), header, partial(_attacked_rows, run))
    columns = Columns(header[0], "original" if "context" in header else "none", "label", "none")

    # TextAttack takes seconds to import, so the run is checked first.
    from textattack_hydra.runs.marking import Marker

    marker = Marker(settings, Sample(Rows(table, columns), settings))
    attacks: dict[str, dict[str, Any]] = {}
    for attack in source["attacks"]:
        before, after = (
            pd.Series(marker.mark(_row(record, text) for record in _successes(run, attack)), dtype=bool)
            for text in ("original", "adversarial")
        )
        answered = before.index.intersection(after.index)
        before, after = before[answered], after[answered]
        attacks[attack] = {
            "accuracy": change_of_share(before, after),
            "transfer_rate": statistics.proportion(int((before & ~after).sum()), int(before.sum())),
            "left_out": sum(1 for _ in _successes(run, attack)) - len(answered),
        }
    if not any(figures["accuracy"]["before"]["n"] for figures in attacks.values()):
        raise VictimError("The model named a known class for none of the run's examples.")
    summary["attacks"] = attacks
    if path:
        write_json(path, summary)
    return summary


def _successes(run: str | Path, attack: str | None = None) -> Iterator[Record]:
    return (r for r in read_records(run) if r["status"] == "success" and attack in (None, r["attack"]))


def _attacked_rows(run: str | Path) -> Iterator[Cells]:
    """The set-up is checked on all of them, since the broken ones are the hard ones for any model."""
    seen = set()
    for record in read_records(run):
        if record["status"] in ("success", "failure") and record["row"] not in seen:
            seen.add(record["row"])
            yield dict(record)


def _row(record: Record, which: str) -> Row:
    text = record["original"] if which == "original" else str(record["adversarial"])
    texts = (text,) if record["context"] is None else (record["context"], text)
    return Row(record["row"], record["id"], texts, record["label"])
