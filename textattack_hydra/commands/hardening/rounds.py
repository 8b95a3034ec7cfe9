"""The rounds of `harden`: attack training rows, enlarge the training file, train."""

import hashlib
import shutil
import sys
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from textattack_hydra.commands.hardening.scored_texts import (
    ScoredText,
    from_excerpts,
    from_labels,
    is_excerpted,
)
from textattack_hydra.commands.hardening.training_file import (
    FAULT,
    VARIANT,
    Added,
    read_enlarged,
    variant_sources,
    write_enlarged,
)
from textattack_hydra.commands.hardening.variants import Variants
from textattack_hydra.commands.options import HardeningOptions
from textattack_hydra.edits import PADDING
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.files.tables import writable_ending
from textattack_hydra.messages import counted, few
from textattack_hydra.runs.accuracy import Accuracy
from textattack_hydra.runs.checks.label_sets import LabelSets
from textattack_hydra.runs.rows import Rows
from textattack_hydra.runs.run import attack_sample
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.decisions import DECISIONS, add_decisions, read_decisions
from textattack_hydra.store.folder import earlier_manifest
from textattack_hydra.store.ledger import keeping
from textattack_hydra.store.manifest import MANIFEST, Provenance, read_versioned
from textattack_hydra.store.records import read_records
from textattack_hydra.store.run import read_run
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.load import load_classifier, model_fingerprint, weights_fingerprint
from textattack_hydra.victims.local.training import (
    CHECKPOINTS,
    fine_tune,
    is_refittable,
    refit,
    save_estimator,
)

PLAN = "hardening.json"
TRAINED_ON = "trained_on.txt"  # beside a model's folder: the fingerprint of the rows that made it
ENLARGED = ("round-*/enlarged.*", "enlarged.*")
# Once any of these exists, there is work that a changed setting would not fit.
PROGRESS = (f"round-*/{MANIFEST}", *ENLARGED)
# These leave the enlarged file as it is, so they may be added to a folder's command later.
FREE_TO_CHANGE = ("rows", "per_class", "no_training")


class Trained(NamedTuple):
    model: Any
    name: str  # what to give as --model


class Rounds:
    def __init__(self, settings: Settings, schedule: HardeningOptions, out: Path, held: ExitStack) -> None:
        self.settings, self.schedule, self.out, self._held = settings, schedule, out, held
        self.ledger = Ledger(settings.max_queries)
        self.warnings: list[str] = []
        self.faults = 0  # among the training rows
        if (out / PLAN).exists():
            held.enter_context(keeping(self.ledger, out))

    def train(self, rows: Rows, trains_last: bool) -> tuple[Rows, Trained | None]:
        """Each round attacks a fresh draw of rows on the latest model, and trains on all that was found."""
        schedule, model, lineage = self.schedule, self.settings.model, hashlib.sha256()
        opened = self.open(model, rows)
        classifier = opened.victim.classifier
        is_trainable = isinstance(classifier, TransformerClassifier) or is_refittable(classifier)
        if schedule.rounds > 1 and not is_trainable:
            raise SetupError(
                "More than one round needs a Hugging Face model or a scikit-learn estimator, to train "
                "between rounds."
            )
        if is_refittable(classifier) and (trains_last or schedule.rounds > 1):
            _refuse_missing_classes(opened, rows)
        weights = weights_fingerprint(classifier) if is_refittable(classifier) else None
        prints = {"data": rows.fingerprint, "model": model_fingerprint(model, classifier)}
        self._keep_plan(prints | ({"weights": weights} if weights else {}))
        self._gather_decisions()
        for number in range(1, schedule.rounds + 1):
            enlarged = self._enlarge(number, rows, model, opened)
            if number == schedule.rounds and not (is_trainable and trains_last):
                return enlarged, None
            lineage.update(enlarged.fingerprint.encode())
            trained = self._train(number, model, opened, enlarged, lineage.hexdigest())
            model = trained.model
        return enlarged, trained

    @property
    def precision(self) -> str:
        """What the first round chose, unless nothing was attacked."""
        first = earlier_manifest(self._run_folder(1))
        return str(first.settings["precision"] if first else self.settings.precision)

    def open(self, model: Any, rows: Rows) -> Accuracy:
        settings = replace(
            self.settings, model=model, rows=None, min_words=None, max_words=None, precision="full"
        )
        return Accuracy(settings, Sample(rows, settings), self.ledger)

    def attack(
        self, settings: Settings, sample: Sample, folder: Path, learn_from: Path | None = None
    ) -> None:
        decisions = str(self.out / DECISIONS) if (self.out / DECISIONS).exists() else None
        attack_sample(
            replace(settings, decisions=decisions), sample, folder, self.ledger, learn_from=learn_from
        )
        errors = [
            record.error if record.is_retried and record.status == "error" else None
            for record in read_records(folder)
        ]
        if 2 * errors.count(None) < len(errors):
            raise RunHalted(f"Most rows in {folder} ended in an error: {next(filter(None, errors))}")

    def say(self, note: str) -> None:
        if not self.settings.quiet:
            print(note, file=sys.stderr)

    def _run_folder(self, number: int) -> Path:
        return self.out / f"round-{number}"

    def _results_folder(self, number: int) -> Path:
        """Where a round's enlarged file and model go."""
        return self.out if number == self.schedule.rounds else self._run_folder(number)

    def _gather_decisions(self) -> None:
        """From --decisions and from any of the runs. New ones put every enlarged file out of date."""
        known, runs = read_decisions(self.out), sorted(file.parent for file in self.out.glob(f"*/{MANIFEST}"))
        found = (entry for run in runs for entry in read_decisions(run).entries if entry not in known.entries)
        given = Decisions.read(self.settings.decisions) if self.settings.decisions else Decisions()
        if (every := known.then(Decisions(tuple(found))).then(given)) != known:
            for file in [file for pattern in ENLARGED for file in self.out.glob(pattern)]:
                file.unlink()
            for folder in (*runs, self.out):
                add_decisions(folder, every)

    def _enlarge(self, number: int, rows: Rows, model: Any, opened: Accuracy) -> Rows:
        schedule, run = self.schedule, self._run_folder(number)
        file = self._results_folder(number) / f"enlarged{writable_ending(self.settings.data)}"
        has_failures = any(record.is_retried for record in read_records(run))
        # Not once a later round has built on this one.
        is_due = not file.exists() or (has_failures and not self._run_folder(number + 1).exists())
        draw = schedule.rows_to_attack(len(rows))
        if is_due and draw:
            self.say(f"Round {number} of {schedule.rounds}: attacking training rows.")
            seed = self.settings.seed + number - 1
            settings = replace(self.settings, model=model, seed=seed, rows=draw, per_class=None)
            self.attack(
                settings, Sample(rows, settings), run, self._run_folder(number - 1) if number > 1 else None
            )
        if failed := sum(record.is_retried for record in read_records(run)):
            self.warnings.append(f"Round {number}: {counted(failed, 'training row')} got no usable answer.")
        attacked = [
            (found_in, record)
            for found_in in (range(1, number + 1) if draw else ())
            for record in read_run(self._run_folder(found_in)).records
        ]
        faults = [(found_in, record) for found_in, record in attacked if record.status == "success"]
        self.faults = len(faults)
        if is_due:
            added = [Added(fault.row, fault.adversarial or "", found_in, FAULT) for found_in, fault in faults]
            if faults and schedule.variants != 0:
                self.say(f"Making variants of the training rows from {counted(len(faults), 'fault')}.")
                labelled, decisions = list(opened.labelled(rows)), read_decisions(self.out)
                records = [record for _, record in attacked]
                variants = Variants(self.settings, labelled, records, decisions, _has_sets(opened))
                made = variants.make(schedule.copies(variants.words))
                added += [Added(row, text, number, VARIANT) for row, text in made]
            write_enlarged(rows, added, file)
        return read_enlarged(rows, file)

    def _train(self, number: int, latest: Any, opened: Accuracy, enlarged: Rows, lineage: str) -> Trained:
        """A transformer goes on from its latest weights. An estimator starts again."""
        folder, seed = self._results_folder(number) / "model", self.settings.seed + number - 1
        classifier = opened.victim.classifier
        if not isinstance(classifier, TransformerClassifier):
            # Also on resuming: loading the saved one would run a pickle that the user has not named.
            self.say(f"Refitting on {len(enlarged):,} rows.")
            estimator = refit(classifier, self._scored_texts(opened, enlarged), _has_sets(opened), seed)
            self._discard_if_stale(number, lineage + (weights_fingerprint(load_classifier(estimator)) or ""))
            return Trained(estimator, save_estimator(estimator, folder))
        self._discard_if_stale(number, lineage)
        if not folder.exists():
            self.say(f"Fine-tuning on {len(enlarged):,} rows.")
            classifier = classifier if number == 1 else self.open(latest, enlarged).victim.classifier
            assert isinstance(classifier, TransformerClassifier)
            fine_tune(
                classifier,
                self._scored_texts(opened, enlarged),
                _has_sets(opened),
                folder,
                self.settings.quiet,
                num_train_epochs=self.schedule.epochs,
                learning_rate=self.schedule.learning_rate,
                per_device_train_batch_size=self.schedule.train_batch_size,
                seed=seed,
            )
        return Trained(str(folder), str(folder))

    def _scored_texts(self, opened: Accuracy, enlarged: Rows) -> list[ScoredText]:
        labelled, first = list(opened.labelled(enlarged)), opened.victim.classifier
        # Padding is learnt only beside the whole text that it dilutes.
        if not isinstance(first, TransformerClassifier) or PADDING in self.settings.edits:
            return from_labels(labelled, opened.labels)
        sources = variant_sources(labelled, Path(enlarged.table.source))
        long = {row: source for row, source in sources.items() if is_excerpted(source)}
        whole = ((row, label) for row, label in labelled if row not in long)
        return from_labels(whole, opened.labels) + from_excerpts(long, first)

    def _discard_if_stale(self, number: int, fingerprint: str) -> None:
        """A model that was trained on other rows goes, with all that was found on it."""
        folder, last = self._results_folder(number), self.schedule.rounds
        if (mark := folder / TRAINED_ON).exists() and mark.read_text() != fingerprint:
            self.say("The model differs from the one that was trained before, so it is attacked again.")
            later = map(self._run_folder, range(number + 1, last + 1))
            for stale in (folder / "model", folder / CHECKPOINTS, *self.out.glob("after*"), *later):
                shutil.rmtree(stale, ignore_errors=True)
            for file in self.out.glob("enlarged.*") if number < last else ():
                file.unlink()
        mark.write_text(fingerprint)

    def _keep_plan(self, fingerprints: dict[str, str]) -> None:
        settings = self.settings.describe() | asdict(self.schedule)
        settings = {name: value for name, value in settings.items() if name not in FREE_TO_CHANGE}
        settings["attack"] = self.settings.attacks and self.settings.attacks[0]
        if plan := begun_plan(self.out):
            plan.refuse_changes(self.out, settings, fingerprints)
        Provenance(settings=settings, fingerprints=fingerprints).write(self.out / PLAN)
        self._held.enter_context(keeping(self.ledger, self.out))


def begun_plan(out: Path) -> Provenance | None:
    has_begun = any(any(out.glob(pattern)) for pattern in PROGRESS)
    return read_versioned(out / PLAN, Provenance) if has_begun else None


def _has_sets(opened: Accuracy) -> bool:
    return isinstance(opened.labels, LabelSets)


def _refuse_missing_classes(opened: Accuracy, rows: Rows) -> None:
    present = {name for _, label in opened.labelled(rows) for name in opened.labels.members(label)}
    if missing := [name for name in opened.labels.classes.names if name not in present]:
        raise SetupError(
            f"The training file has no row of {few(missing)}, so a refitted estimator would not know it. "
            "Give the file that the model was fitted on, or add --no-training."
        )
