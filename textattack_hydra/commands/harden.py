"""Adversarial training, and what it did to held-out rows."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from textattack_hydra.commands.hardening.judging import judge
from textattack_hydra.commands.hardening.rounds import PLAN, PROGRESS, TRAINED_ON, Rounds, begun_plan
from textattack_hydra.commands.hardening.training_file import SOURCES, overlap
from textattack_hydra.commands.options import HARDEN_DEFAULTS, HardeningOptions, with_defaults
from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.files.atomic import write_json
from textattack_hydra.options import take_options
from textattack_hydra.reporting.hardening_page import write_hardening_page
from textattack_hydra.runs.rows import Rows, open_rows
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.decisions import DECISIONS
from textattack_hydra.store.folder import locked, refuse_overwriting
from textattack_hydra.store.ledger import LEDGER
from textattack_hydra.store.manifest import MANIFEST
from textattack_hydra.store.summary import PAGE, SUMMARY
from textattack_hydra.victims.local.training import CHECKPOINTS

OUTPUTS = (*PROGRESS, MANIFEST, SOURCES, CHECKPOINTS, TRAINED_ON, LEDGER, SUMMARY, PAGE, DECISIONS)
FOLDERS = ("model", "before*", "after*")


def harden(
    data: Any,
    model: Any,
    out: str | Path,
    held_out: Any = None,
    retrained: Any = None,
    attack: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Add adversarial rows to a training file, train a copy of the model, and attack both afresh.

    The options are those of `hydratext harden`. Returns what is written to summary.json.
    """
    refuse_overwriting(Path(out), PLAN, OUTPUTS + FOLDERS)
    # A folder keeps the schedule that was the default when it was begun.
    begun = {"schedule": plan.settings["schedule"]} if (plan := begun_plan(Path(out))) else {}
    options = with_defaults(HARDEN_DEFAULTS | begun, options)
    schedule = HardeningOptions.of(**take_options(HardeningOptions, options))
    metrics = MetricOptions(**take_options(MetricOptions, options))
    settings = Settings.of(data, model, [attack] if attack else None, **options)
    if retrained is not None and held_out is None:
        raise SetupError("--retrained needs --held-out, the rows to judge it on.")
    rows = _labelled_rows(data, settings)
    unseen = None if held_out is None else _held_out_rows(held_out, rows, settings)
    with locked(Path(out)), ExitStack() as held:
        rounds = Rounds(settings, schedule, Path(out).resolve(), held)
        summary: dict[str, Any] = {
            "settings": settings.describe() | asdict(schedule),
            "training_rows": len(rows),
        }
        enlarged, trained = rounds.train(rows, trains_last=retrained is None and not schedule.no_training)
        summary["settings"]["precision"] = rounds.precision
        summary |= {
            "faults": rounds.faults,
            "added_rows": len(enlarged) - len(rows),
            "enlarged": enlarged.table.source,
            "model": trained and trained.name,
        }
        hardened = trained.model if trained else retrained
        if unseen:
            shared = overlap(unseen, enlarged)
            summary |= judge(rounds, unseen, shared, hardened, metrics) | {"overlap": list(shared.values())}
        summary |= {"warnings": rounds.warnings, "queries_sent": dict(rounds.ledger.entries)}
        (rounds.out / PAGE).unlink(missing_ok=True)  # it may be of an earlier model
        if unseen and hardened is not None:
            summary["page"] = str(write_hardening_page(rounds.out, summary))
        write_json(rounds.out / SUMMARY, summary)
    return summary


def _labelled_rows(source: Any, settings: Settings) -> Rows:
    rows = open_rows(source, settings.columns, settings.encoding)
    if not rows.columns.label:
        raise SetupError(f"Hardening needs gold labels, and {rows.table.source} has no label column.")
    return rows


def _held_out_rows(source: Any, training: Rows, settings: Settings) -> Rows:
    rows = _labelled_rows(source, settings)
    name = rows.table.source
    if bool(rows.columns.pair) != bool(training.columns.pair):
        raise SetupError(f"One of {settings.data} and {name} has pairs of texts, and the other has not.")
    if len(overlap(rows, training)) == len(rows):
        raise SetupError(f"Every row of {name} is also in {settings.data}, so none is held out.")
    return rows
