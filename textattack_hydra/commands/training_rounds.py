"""The rounds of `harden`: attack training rows, enlarge the training file, fine-tune."""

import hashlib
import math
import shutil
import sys
from collections.abc import Container
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from textattack_hydra.commands.options import HardeningOptions
from textattack_hydra.commands.training_file import (
    is_as_written,
    read_enlarged,
    write_enlarged,
)
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.files.tables import writable_ending
from textattack_hydra.messages import counted
from textattack_hydra.runs.accuracy import Accuracy
from textattack_hydra.runs.rows import Rows
from textattack_hydra.runs.run import attack_sample
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.ledger import keeping
from textattack_hydra.store.manifest import MANIFEST, Provenance, read_versioned
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.answers import victim_input
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.load import model_fingerprint
from textattack_hydra.victims.local.training import CHECKPOINTS, fine_tune
from textattack_hydra.victims.local.transformer import TransformerClassifier

PLAN = "hardening.json"
TRAINED_ON = "trained_on.txt"  # beside a model's folder: the fingerprint of the rows that made it
# Once any of these exists, there is work that a changed setting would not fit.
PROGRESS = (f"round-*/{MANIFEST}", "round-*/enlarged.*", "enlarged.*")
# These leave the enlarged file as it is, so they may be added to a folder's command later.
FREE_TO_CHANGE = ("rows", "no_training")


class Rounds:
    def __init__(self, settings: Settings, schedule: HardeningOptions, out: Path, held: ExitStack) -> None:
        self.settings, self.schedule, self.out, self._held = settings, schedule, out, held
        self.ledger = Ledger(settings.max_queries)
        self.warnings: list[str] = []
        if (out / PLAN).exists():
            held.enter_context(keeping(self.ledger, out))

    def train(self, rows: Rows, tunes_last: bool) -> tuple[Rows, str | None]:
        """Each round attacks a fresh draw of rows on the latest model, and goes on training that model."""
        schedule, model, runs, lineage = self.schedule, self.settings.model, [], hashlib.sha256()
        opened = self.open(model, rows)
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
            if not file.exists() or self._can_retry(number, rows, runs, file):
                if schedule.share:
                    self.say(f"Round {number} of {schedule.rounds}: attacking training rows.")
                    draw = math.ceil(schedule.share * len(rows) - 1e-9)
                    self.attack(replace(self.settings, model=model, seed=seed, rows=draw), rows, run_folder)
                write_enlarged(rows, runs, file)
            if failed := sum(record.is_retried for record in read_records(run_folder)):
                self.warnings.append(
                    f"Round {number}: {counted(failed, 'training row')} got no usable answer."
                )
            enlarged = read_enlarged(rows, file)
            if is_last and not (is_tunable and tunes_last):
                return enlarged, None
            lineage.update(enlarged.fingerprint.encode())
            self._discard_if_stale(tuned, lineage.hexdigest())
            if not tuned.exists():
                self.say(f"Fine-tuning on {len(enlarged):,} rows.")
                self._fine_tune(opened if number == 1 else self.open(model, rows), enlarged, tuned, seed)
            model = str(tuned)
        return enlarged, model

    def open(self, model: Any, rows: Rows) -> Accuracy:
        settings = replace(
            self.settings, model=model, rows=None, min_words=None, max_words=None, precision="full"
        )
        return Accuracy(settings, Sample(rows, settings), self.ledger)

    def attack(self, settings: Settings, rows: Rows, folder: Path, left_out: Container[int] = ()) -> None:
        attack_sample(settings, Sample(rows, settings, left_out), folder, self.ledger)
        errors = [
            record.error if record.is_retried and record.status == "error" else None
            for record in read_records(folder)
        ]
        if 2 * errors.count(None) < len(errors):
            raise RunHalted(f"Most rows in {folder} ended in an error: {next(filter(None, errors))}")

    def say(self, note: str) -> None:
        if not self.settings.quiet:
            print(note, file=sys.stderr)

    def _can_retry(self, number: int, rows: Rows, runs: list[Path], file: Path) -> bool:
        """Not once a later round has built on this one, and never at the cost of the user's own changes."""
        has_failures = any(record.is_retried for record in read_records(self.out / f"round-{number}"))
        return (
            has_failures
            and not (self.out / f"round-{number + 1}").exists()
            and is_as_written(rows, runs, file)
        )

    def _discard_if_stale(self, model: Path, fingerprint: str) -> None:
        """Weights that were trained on other rows must not stand beside the new counts."""
        mark = model.with_name(TRAINED_ON)
        if mark.exists() and mark.read_text() != fingerprint:
            self.say("The enlarged file has changed, so the model is trained again.")
            for stale in (model, model.with_name(CHECKPOINTS), self.out / "after"):
                shutil.rmtree(stale, ignore_errors=True)
        mark.write_text(fingerprint)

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
        self._held.enter_context(keeping(self.ledger, self.out))
