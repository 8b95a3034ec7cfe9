"""Whether a run's adversarial examples also fool another model."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import asdict

from textattack_hydra.commands.options import TRANSFER_OPTIONS
from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.evaluation.statistics import change_of_share, proportion
from textattack_hydra.files.atomic import write_json
from textattack_hydra.files.tables import Table
from textattack_hydra.runs.rows import Columns, Row, Rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import read_run
from textattack_hydra.victims.ledger import Ledger


def transfer(run: str | Path, model: Any, out: str | Path | None = None, **options: Any) -> dict[str, Any]:
    """Another model's accuracy on the rows that each of a run's attacks broke, before and after the edits.

    The options are those of `hydratext transfer`. What is returned is also written to out/transfer.json.
    """
    if unknown := sorted(options.keys() - TRANSFER_OPTIONS):
        raise SetupError(f"There is no option {unknown[0]!r}. They are: {', '.join(TRANSFER_OPTIONS)}.")
    _, manifest, records, *_ = read_run(run)
    source, broken = manifest.settings, [record for record in records if record.status == "success"]
    if source.get("multi_label"):  # the other model is judged on the same decision
        options |= {"multi_label": True, "evade": source["evade"]}
    settings = Settings.of(run, model, None, **options)
    summary = {"run": str(run), "source_model": source["model"], "model": settings.describe()["model"]}
    path = None if out is None else Path(out) / "transfer.json"
    if path and path.exists() and not summary.items() <= json.loads(path.read_bytes()).items():
        raise SetupError(f"{path} holds another transfer. Use another --out.")
    if not broken:
        raise SetupError(f"{run} has no adversarial example to transfer.")
    header = ["context", "original", "label"] if source["columns"]["pair"] else ["original", "label"]
    # The set-up is checked on every attacked row, since the broken ones are the hard ones for any model.
    attacked = {record.row: asdict(record) for record in records if record.was_attacked}
    table = Table(str(run), header, attacked.values)
    columns = Columns(header[0], "original" if "context" in header else "none", "label", "none")

    # torch takes seconds to import, so the run is checked first.
    from textattack_hydra.runs.accuracy import Accuracy

    sample = Sample(Rows(table, columns), settings)
    accuracy = Accuracy(settings, sample, Ledger(settings.max_queries))
    attacks: dict[str, dict[str, Any]] = {}
    for attack in source["attacks"]:
        own = [record for record in broken if record.attack == attack]
        before, after = (
            pd.Series(accuracy.by_row(_row(record, text) for record in own), dtype=bool)
            for text in ("original", "adversarial")
        )
        answered = before.index.intersection(after.index)
        before, after = before[answered], after[answered]
        attacks[attack] = {
            "accuracy": change_of_share(before, after),
            "transfer_rate": proportion(int((before & ~after).sum()), int(before.sum())),
            "left_out": len(own) - len(answered),
        }
    if not any(figures["accuracy"]["before"]["n"] for figures in attacks.values()):
        raise VictimError("The model named a known class for none of the run's examples.")
    summary["attacks"] = attacks
    if path:
        write_json(path, summary)
    return summary


def _row(record: Record, which: str) -> Row:
    text = record.original if which == "original" else str(record.adversarial)
    texts = (text,) if record.context is None else (record.context, text)
    return Row(record.row, record.id, texts, record.label)
