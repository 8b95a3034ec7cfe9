"""Adversarial training, and what it did to held-out rows."""

import math
import sys
from collections.abc import Container
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from textattack_hydra.commands.options import HARDEN_DEFAULTS, HardeningOptions
from textattack_hydra.commands.report import write_findings
from textattack_hydra.commands.training_file import SOURCES, overlap, read_enlarged, write_enlarged
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.evaluation.metrics import examples_of
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.statistics import Change, change_of_mean, change_of_share
from textattack_hydra.files.atomic import write_json
from textattack_hydra.files.tables import writable_ending
from textattack_hydra.options import take_options
from textattack_hydra.reporting.wording import caveats
from textattack_hydra.runs.accuracy import Accuracy
from textattack_hydra.runs.rows import Rows, open_rows
from textattack_hydra.runs.run import attack_sample
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.stops import Stop
from textattack_hydra.store.folder import locked, refuse_overwriting
from textattack_hydra.store.manifest import MANIFEST, Provenance, read_versioned
from textattack_hydra.store.records import read_records
from textattack_hydra.store.run import read_run
from textattack_hydra.victims.answers import victim_input
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.load import model_fingerprint
from textattack_hydra.victims.local.training import CHECKPOINTS, fine_tune
from textattack_hydra.victims.local.transformer import TransformerClassifier

PLAN = "hardening.json"
# Once any of these exists, there is work that a changed setting would not fit.
PROGRESS = (f"round-*/{MANIFEST}", "round-*/enlarged.*", "enlarged.*")
OUTPUTS = (*PROGRESS, MANIFEST, SOURCES, CHECKPOINTS, "summary.json", "model", "before", "after")
# These leave the enlarged file as it is, so they may be added to a folder's command later.
FREE_TO_CHANGE = ("rows", "no_training")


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
    options = HARDEN_DEFAULTS | options
    schedule = HardeningOptions.of(**take_options(HardeningOptions, options))
    metrics = MetricOptions(**take_options(MetricOptions, options))
    settings = Settings.of(data, model, [attack] if attack else None, **options)
    if retrained is not None and held_out is None:
        raise SetupError("--retrained needs --held-out, the rows to judge it on.")
    rows = _labelled_rows(data, settings)
    unseen = None if held_out is None else _held_out_rows(held_out, rows, settings)
    refuse_overwriting(Path(out), PLAN, OUTPUTS)
    hardening = _Hardening(settings, schedule, Path(out).resolve())
    with locked(hardening.out):
        summary: dict[str, Any] = {
            "settings": settings.describe() | asdict(schedule),
            "training_rows": len(rows),
        }
        enlarged, tuned = hardening.train(rows, tunes_last=retrained is None and not schedule.no_training)
        summary |= {
            "added_rows": len(enlarged) - len(rows),
            "enlarged": enlarged.table.source,
            "model": tuned,
        }
        if unseen:
            shared = overlap(unseen, enlarged)
            summary |= hardening.judge(unseen, shared, retrained if tuned is None else tuned, metrics)
            summary["overlap"] = list(shared.values())
        write_json(hardening.out / "summary.json", summary)
    return summary


class _Hardening:
    def __init__(self, settings: Settings, schedule: HardeningOptions, out: Path) -> None:
        self.settings, self.schedule, self.out = settings, schedule, out
        self.ledger = Ledger(settings.max_queries)

    def train(self, rows: Rows, tunes_last: bool) -> tuple[Rows, str | None]:
        """Each round attacks a fresh draw of rows on the latest model, and goes on training that model."""
        schedule, model, runs = self.schedule, self.settings.model, []
        opened = self._open(model, rows)
        is_tunable = isinstance(opened.victim.classifier, TransformerClassifier)
        if schedule.rounds > 1 and not is_tunable:
            raise SetupError("More than one round needs a Hugging Face model, to fine-tune between rounds.")
        self._keep_plan(
            {"data": rows.fingerprint, "model": model_fingerprint(model, opened.victim.classifier)}
        )
        for number in range(1, schedule.rounds + 1):
            run_folder, is_last = self.out / f"round-{number}", number == schedule.rounds
            folder, seed = self.out if is_last else run_folder, self.settings.seed + number - 1
            file, tuned = folder / f"enlarged{writable_ending(self.settings.data)}", folder / "model"
            runs += [run_folder] if schedule.share else []
            if not file.exists():
                if schedule.share:
                    self._say(f"Round {number} of {schedule.rounds}: attacking training rows.")
                    draw = math.ceil(schedule.share * len(rows) - 1e-9)
                    self._attack(replace(self.settings, model=model, seed=seed, rows=draw), rows, run_folder)
                write_enlarged(rows, runs, file)
            enlarged = read_enlarged(rows, file)
            if is_last and not (is_tunable and tunes_last):
                return enlarged, None
            if not tuned.exists():
                self._say(f"Fine-tuning on {len(enlarged):,} rows.")
                self._fine_tune(opened if number == 1 else self._open(model, rows), enlarged, tuned, seed)
            model = str(tuned)
        return enlarged, model

    def judge(
        self, rows: Rows, left_out: Container[int], hardened: Any, metrics: MetricOptions
    ) -> dict[str, Any]:
        """Clean accuracy is cheap, so it is measured on every row, and not only on those attacked."""
        right, examples, warnings = [], [], []
        for name, model in [("before", self.settings.model), ("after", hardened)]:
            if model is not None:
                self._say(f"Attacking held-out rows, {name} hardening.")
                self._attack(
                    replace(self.settings, model=model, data=rows.table.source),
                    rows,
                    self.out / name,
                    left_out,
                )
                summary = write_findings(run := read_run(self.out / name), metrics, self.settings.device)
                warnings += [f"{name.capitalize()}: {note}" for note in caveats(summary, *summary["attacks"])]
                examples.append(examples_of(run).set_index("row"))
                kept = (row for row in rows if row.number not in left_out)
                right.append(pd.Series(self._open(model, rows).by_row(kept), dtype=bool))
        if hardened is None:  # the user has yet to train it
            right.append(right[0].head(0))
            examples.append(examples[0].head(0))
        changes = {"clean_accuracy": change_of_share(*right), **_attack_changes(examples, metrics)}
        return {"changes": changes, "warnings": warnings}

    def _open(self, model: Any, rows: Rows) -> Accuracy:
        settings = replace(
            self.settings, model=model, rows=None, min_words=None, max_words=None, precision="full"
        )
        return Accuracy(settings, Sample(rows, settings), self.ledger)

    def _attack(self, settings: Settings, rows: Rows, folder: Path, left_out: Container[int] = ()) -> None:
        attack_sample(settings, Sample(rows, settings, left_out), folder, self.ledger)
        errors = [record.error if record.stop_reason.is_retried else None for record in read_records(folder)]
        if 2 * errors.count(None) < len(errors):
            raise RunHalted(f"Most rows in {folder} ended in an error: {next(filter(None, errors))}")

    def _fine_tune(self, opened: Accuracy, enlarged: Rows, folder: Path, seed: int) -> None:
        assert isinstance(opened.victim.classifier, TransformerClassifier)
        names = opened.labels.classes.names
        fine_tune(
            opened.victim.classifier,
            [(victim_input(row.texts), names.index(label)) for row, label in opened.labelled(enlarged)],
            folder,
            self.settings.quiet,
            num_train_epochs=self.schedule.epochs,
            learning_rate=self.schedule.learning_rate,
            per_device_train_batch_size=self.schedule.train_batch_size,
            seed=seed,
        )

    def _keep_plan(self, fingerprints: dict[str, str]) -> None:
        settings = self.settings.describe() | asdict(self.schedule)
        settings = {name: value for name, value in settings.items() if name not in FREE_TO_CHANGE}
        settings["attack"] = self.settings.attacks and self.settings.attacks[0]
        path = self.out / PLAN
        if any(any(self.out.glob(pattern)) for pattern in PROGRESS):
            read_versioned(path, Provenance).refuse_changes(self.out, settings, fingerprints)
        Provenance(settings=settings, fingerprints=fingerprints).write(path)

    def _say(self, note: str) -> None:
        if not self.settings.quiet:
            print(note, file=sys.stderr)


def _attack_changes(examples: list[pd.DataFrame], metrics: MetricOptions) -> dict[str, Change]:
    """A slower model's time-outs are no gain, so those rows are left out."""
    timed_out = [(side["status"] == "failure") & (side["stop_reason"] == Stop.TIMED_OUT) for side in examples]
    judged = [
        side[(side["status"] != "error") & ~late] for side, late in zip(examples, timed_out, strict=True)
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
