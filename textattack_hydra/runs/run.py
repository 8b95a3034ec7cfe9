"""A whole run: check the set-up, attack what is not yet in the folder, and write each record as it ends."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from textattack_hydra.attack.entrant import Entrant
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.messages import printable
from textattack_hydra.runs import adding, resuming
from textattack_hydra.runs.checks.setup import Checked, Plan, check_setup
from textattack_hydra.runs.checks.watch import ModelChanged
from textattack_hydra.runs.entrants import guest_prints, loaded_prints, open_guests
from textattack_hydra.runs.loading import open_substitutes, open_victim
from textattack_hydra.runs.roster import keep_baseline
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.scheduling.runner import Runner
from textattack_hydra.runs.scheduling.waves import Waves
from textattack_hydra.runs.scheduling.workers import run_on_workers
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.decisions import add_decisions, decided, read_decisions
from textattack_hydra.store.folder import Results, earlier_manifest, locked
from textattack_hydra.store.ledger import keeping
from textattack_hydra.store.lessons import LESSONS
from textattack_hydra.store.manifest import MANIFEST, Manifest, read_manifest
from textattack_hydra.store.records import Record
from textattack_hydra.store.roster import ROSTER
from textattack_hydra.substitutes.load import with_passages
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.victim import Victim

PACKAGES = ("textattack-hydra", "textattack", "transformers", "sentence-transformers", "torch", "numpy")
SECONDS_A_LOG_LINE = 30
QUERIES_AN_EXAMPLE = 500  # of a capped run's allowance, kept for each example that is started


def attack_sample(
    settings: Settings,
    sample: Sample,
    out: Path,
    ledger: Ledger,
    afterwards: Callable[[Plan, Victim], None] | None = None,
    gates: bool = False,
    learn_from: Path | None = None,
) -> None:
    """`gates`: whether the records are to decide a gate. `learn_from`: a run to take lessons from."""
    settings = resuming.with_the_default_of_its_day(settings, out)
    described = settings.describe() | ({"attacks": list(settings.attacks)} if settings.attacks else {})
    # An audit's verdict is about its one attack.
    free = ("attacks", "own_edits", "mode") if settings.adds_attacks and not (out / ROSTER).exists() else ()
    prints = {
        "data": sample.rows.fingerprint,
        "substitutes": resuming.table_fingerprint(settings.substitutes),
        "baseline": sample.baseline.fingerprint if sample.baseline else "none",
    }
    given = Decisions.read(settings.decisions) if settings.decisions else Decisions()
    learn_from = learn_from or _earlier_lessons(settings, sample, out)
    if sample.baseline:
        sample.baseline.refuse_other_substitutes(prints["substitutes"])
        given = sample.baseline.decisions.then(read_decisions(out)).then(given)
    with ExitStack() as held:

        def take_folder() -> None:
            held.enter_context(locked(out))
            held.enter_context(keeping(ledger, out))

        if earlier := earlier_manifest(out):
            earlier.refuse_changes(out, described, prints, free)
            resuming.refuse_another_package(out, earlier)
            take_folder()
            earlier = read_manifest(out)  # an attack may have joined before the lock was taken
        guests = open_guests(settings)
        victim, source = open_victim(settings, ledger), open_substitutes(settings)
        precision = (
            earlier.settings["precision"] if earlier and resuming.is_by_this_package(earlier) else None
        )
        decisions = read_decisions(out).then(given)
        checked = check_setup(settings, sample, victim, source, decisions, guests, precision)
        runner = Runner(settings, checked.plan, victim, with_passages(source, checked.plan.passages), guests)
        loaded = loaded_prints(settings, victim, checked.plan.attacks, guests)
        prints |= loaded
        manifest = _manifest(sample, checked, guests, described, prints)
        if earlier:
            earlier.refuse_changes(
                out, manifest.settings, prints, [*free, "precision", *guest_prints(guests)]
            )
            adding.refuse_edited_attacks(out, earlier, guest_prints(guests))
            resuming.refuse_another_model(out, earlier, manifest, checked.plan, victim)
            if (together := adding.joined(out, earlier, manifest)) != earlier:
                together.write(out / MANIFEST)
        else:  # only now, so that a mistake in the set-up leaves no folder behind
            take_folder()
            if earlier_manifest(out):
                raise SetupError(f"Another run has written to {out} meanwhile.")
            manifest.write(out / MANIFEST)
        add_decisions(out, given)
        keep_baseline(sample, out)
        if not settings.quiet:
            print(*map(printable, checked.notes), sep="\n", file=sys.stderr)
        if resuming.is_by_this_package(earlier or manifest):
            # Replaying a few texts cannot show that a model whose weights are out of sight still resists all.
            if gates and earlier and "weights" not in prints and resuming.is_finished(out, earlier):
                Results(out).drop(lambda record: record.status == "failure")
            _attack_the_rest(settings, sample, out, runner, loaded, ledger, learn_from)
        if afterwards:
            afterwards(checked.plan, victim)


def _earlier_lessons(settings: Settings, sample: Sample, out: Path) -> Path | None:
    if not settings.learn_from:
        return sample.baseline.folder if sample.baseline else None
    folder = Path(settings.learn_from).expanduser()
    if not (folder / LESSONS).is_file() and not (out / LESSONS).is_file():
        raise SetupError(f"--learn-from {folder} is not the folder of a run that learnt.")
    return folder


def _attack_the_rest(
    settings: Settings,
    sample: Sample,
    out: Path,
    runner: Runner,
    prints: dict[str, str],
    ledger: Ledger,
    learn_from: Path | None,
) -> None:
    attacks, results = runner.plan.attacks, Results(out)
    results.drop(
        lambda record: record.attack in attacks and decided(record, runner.plan.decisions).is_retried
    )
    total, done = len(sample) * len(attacks), sum(name in attacks for _, name in results.done)
    if done == total:
        return
    jobs = Waves(sample, runner.plan, results.done, out, learn_from)
    if settings.uses_ray:
        records = run_on_workers(settings, runner.plan, prints, jobs, total - done, ledger)
    else:
        records = _run_here(runner, jobs, settings, ledger)
    pause = 1 if sys.stderr.isatty() else SECONDS_A_LOG_LINE
    bar = {"total": total, "initial": done, "smoothing": 0, "mininterval": pause}
    try:
        results.add(tqdm(map(jobs.note, records), unit="example", disable=settings.quiet, **bar))
    except ModelChanged as change:
        doubted = set(change.doubted)
        results.drop(lambda record: record.key in doubted)
        raise


def _run_here(runner: Runner, jobs: Waves, settings: Settings, ledger: Ledger) -> Iterator[Record]:
    while True:
        # Near a cap on the run's queries, finishing a few examples is better than starting many.
        affordable = ledger.allowance - ledger.spent
        width = int(min(settings.in_flight, max(1, affordable / min(settings.budget, QUERIES_AN_EXAMPLE))))
        new = jobs.take(max(0, width - len(runner)))
        if not new and not len(runner):
            return runner.watch.look()
        try:
            yield from runner.advance(new)
        except ModelChanged:
            raise
        except RunHalted, SetupError, KeyboardInterrupt:
            yield from runner.collect()
            raise


def _manifest(
    sample: Sample,
    checked: Checked,
    guests: dict[str, Entrant],
    described: dict[str, Any],
    prints: dict[str, str],
) -> Manifest:
    plan = checked.plan
    modes = set(plan.attacks.values())
    chosen = {
        "attacks": list(plan.attacks),
        "own_edits": [name for name, guest in guests.items() if not guest.shares_edits],
        "mode": modes.pop() if len(modes) == 1 else None,
        "multi_label": plan.multi_label,
        "precision": plan.precision.name,
        "labelled": sample.rows.columns.label is not None,
        "columns": asdict(sample.rows.columns),
    }
    return Manifest(
        settings=described | chosen,
        fingerprints=prints | {"package": resuming.package_fingerprint()},
        versions={package: version(package) for package in PACKAGES},
        classes=list(plan.labels.classes.names),
        rows=len(sample),
        eligible_rows=sample.eligible,
        rechecks=plan.rechecks,
        overridden=checked.overridden,
        answers={str(row): (known.answer.label, known.answer.scores) for row, known in plan.watched.items()},
    )
