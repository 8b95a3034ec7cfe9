"""Adversarial training, and what it did to held-out rows."""

from collections.abc import Container
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from textattack_hydra.catalogue import default_attack
from textattack_hydra.commands.options import HARDEN_DEFAULTS, HardeningOptions, with_defaults
from textattack_hydra.commands.report import write_findings
from textattack_hydra.commands.training_file import SOURCES, overlap
from textattack_hydra.commands.training_rounds import PLAN, PROGRESS, TRAINED_ON, Rounds
from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.metrics import INCONCLUSIVE, examples_of
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.statistics import Change, change_of_mean, change_of_share
from textattack_hydra.files.atomic import write_json
from textattack_hydra.options import take_options
from textattack_hydra.reporting.wording import caveats
from textattack_hydra.runs.rows import Rows, open_rows
from textattack_hydra.runs.settings import Settings
from textattack_hydra.stops import Stop
from textattack_hydra.store.folder import earlier_manifest, locked, refuse_overwriting
from textattack_hydra.store.ledger import LEDGER
from textattack_hydra.store.manifest import MANIFEST
from textattack_hydra.store.run import read_run
from textattack_hydra.victims.local.training import CHECKPOINTS

OUTPUTS = (
    *PROGRESS,
    MANIFEST,
    SOURCES,
    CHECKPOINTS,
    TRAINED_ON,
    LEDGER,
    "summary.json",
    "model",
    "before",
    "after",
)


def harden(
    data: str | Path,
    model: Any,
    out: str | Path,
    held_out: str | Path | None = None,
    retrained: Any = None,
    attack: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Add adversarial rows to a training file, fine-tune a copy of the model, and attack both afresh.

    The options are those of `hydratext harden`. Returns what is written to summary.json.
    """
    options = with_defaults(HARDEN_DEFAULTS, options)
    schedule = HardeningOptions.of(**take_options(HardeningOptions, options))
    metrics = MetricOptions(**take_options(MetricOptions, options))
    settings = Settings.of(data, model, [attack] if attack else None, **options)
    if retrained is not None and held_out is None:
        raise SetupError("--retrained needs --held-out, the rows to judge it on.")
    rows = _labelled_rows(data, settings)
    unseen = None if held_out is None else _held_out_rows(held_out, rows, settings)
    refuse_overwriting(Path(out), PLAN, OUTPUTS)
    with locked(Path(out)), ExitStack() as held:
        rounds = Rounds(settings, schedule, Path(out).resolve(), held)
        summary: dict[str, Any] = {
            "settings": settings.describe() | asdict(schedule),
            "training_rows": len(rows),
        }
        enlarged, tuned = rounds.train(rows, tunes_last=retrained is None and not schedule.no_training)
        summary |= {
            "added_rows": len(enlarged) - len(rows),
            "enlarged": enlarged.table.source,
            "model": tuned,
        }
        if unseen:
            shared = overlap(unseen, enlarged)
            summary["changes"] = _judge(
                rounds, unseen, shared, retrained if tuned is None else tuned, metrics
            )
            summary["overlap"] = list(shared.values())
        summary |= {"warnings": rounds.warnings, "queries_sent": dict(rounds.ledger.entries)}
        write_json(rounds.out / "summary.json", summary)
    return summary


def _judge(
    rounds: Rounds, rows: Rows, left_out: Container[int], hardened: Any, metrics: MetricOptions
) -> dict[str, Change]:
    """Clean accuracy is cheap, so it is measured on every row, and not only on those attacked."""
    models = {"before": rounds.settings.model} | ({} if hardened is None else {"after": hardened})
    right, examples, have_scores = [], [], True
    for model in models.values():
        opened = rounds.open(model, rows)
        right.append(pd.Series(opened.by_row(row for row in rows if row.number not in left_out), dtype=bool))
        have_scores &= opened.gives_scores
    # The same attack on both, or the change would not be the model's.
    attacks = rounds.settings.attacks or [default_attack("score" if have_scores else "decision")]
    for name, model in models.items():
        rounds.say(f"Attacking held-out rows, {name} hardening.")
        folder = rounds.out / name
        if (earlier := earlier_manifest(folder)) and earlier.settings["attacks"] != list(attacks):
            folder = rounds.out / f"{name}-{attacks[0]}"
        settings = replace(rounds.settings, model=model, data=rows.table.source, attacks=attacks)
        rounds.attack(settings, rows, folder, left_out)
        summary = write_findings(run := read_run(folder), metrics, settings.device)
        rounds.warnings += [f"{name.capitalize()}: {note}" for note in caveats(summary, attacks[0])]
        examples.append(examples_of(run).set_index("row"))
    if hardened is None:  # the user has yet to train it
        right.append(right[0].head(0))
        examples.append(examples[0].head(0))
    return {"clean_accuracy": change_of_share(*right), **_attack_changes(examples, metrics)}


def _attack_changes(examples: list[pd.DataFrame], metrics: MetricOptions) -> dict[str, Change]:
    """A slower model's time-outs are no gain, and nor are its refusals, so those rows are left out."""
    lost = [stop for stop in INCONCLUSIVE if stop != Stop.NO_SUBSTITUTES]
    judged = [
        side[(side["status"] != "error") & (side["success"] | ~side["stop_reason"].isin(lost))]
        for side in examples
    ]
    means = ["words_changed", "modification_rate"]
    means += [name for name in ("similarity", "perplexity") if name in metrics.metrics]
    return {
        "accuracy_under_attack": change_of_share(*(side["correct"] & ~side["success"] for side in judged)),
        "success_rate": change_of_share(*(side["success"][side["attacked"]] for side in judged)),
        **{name: change_of_mean(*(side[name] for side in judged)) for name in means},
    }


def _labelled_rows(source: str | Path, settings: Settings) -> Rows:
    rows = open_rows(source, settings.columns, settings.encoding)
    if not rows.columns.label:
        raise SetupError(f"Hardening needs gold labels, and {source} has no label column.")
    return rows


def _held_out_rows(source: str | Path, training: Rows, settings: Settings) -> Rows:
    rows = _labelled_rows(source, settings)
    if bool(rows.columns.pair) != bool(training.columns.pair):
        raise SetupError(f"One of {settings.data} and {source} has pairs of texts, and the other has not.")
    if len(overlap(rows, training)) == len(rows):
        raise SetupError(f"Every row of {source} is also in {settings.data}, so none is held out.")
    return rows
