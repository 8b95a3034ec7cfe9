"""A whole run: check the set-up, attack what is not yet in the folder, and write each record as it ends."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from textattack_hydra.catalogue import look_up
from textattack_hydra.errors import RunHalted, SetupError
from textattack_hydra.runs.checks import Checked, check_setup
from textattack_hydra.runs.loading import open_substitutes, open_victim
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.scheduling.runner import Job, Runner
from textattack_hydra.runs.scheduling.workers import run_on_workers
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.folder import earlier_manifest, open_folder
from textattack_hydra.store.manifest import Manifest
from textattack_hydra.store.records import Record, read_records
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.load import model_fingerprint

PACKAGES = ("textattack-hydra", "textattack", "transformers", "sentence-transformers", "torch", "numpy")
SECONDS_A_LOG_LINE = 30
QUERIES_AN_EXAMPLE = 500  # of a capped run's allowance, kept for each example that is started


def attack_sample(settings: Settings, sample: Sample, out: Path, ledger: Ledger) -> None:
    described = settings.describe() | ({"attacks": list(settings.attacks)} if settings.attacks else {})
    fingerprints = {"data": sample.rows.fingerprint, "substitutes": _table_fingerprint(settings.substitutes)}
    earlier = earlier_manifest(out)
    if earlier:
        earlier.refuse_changes(out, described, fingerprints)
        ledger.spent += sum(record.queries for record in read_records(out)) if settings.max_queries else 0

    victim, source = open_victim(settings, ledger), open_substitutes(settings)
    checked = check_setup(settings, sample, victim, source)
    fingerprints["model"] = model_fingerprint(settings.model, victim.classifier)
    manifest = _manifest(settings, sample, checked, described, fingerprints)
    if earlier:
        _refuse_other_answers(out, earlier, checked)
    runner = Runner(settings, checked.plan, victim, source)

    with open_folder(out, manifest) as folder:
        if not settings.quiet:
            print(*checked.notes, sep="\n", file=sys.stderr)
        attacks = checked.plan.attacks
        total = len(sample) * len(attacks)
        jobs = (Job(row, name) for row in sample for name in attacks if (row.number, name) not in folder.done)
        if settings.uses_ray and len(folder.done) < total:
            records = run_on_workers(settings, checked.plan, jobs, total - len(folder.done))
        else:
            records = _run_here(runner, jobs, settings, ledger)
        pause = 1 if sys.stderr.isatty() else SECONDS_A_LOG_LINE
        bar = {"total": total, "initial": len(folder.done), "smoothing": 0, "mininterval": pause}
        for record in tqdm(records, unit="example", disable=settings.quiet, **bar):
            folder.add(record)


def _run_here(runner: Runner, jobs: Iterator[Job], settings: Settings, ledger: Ledger) -> Iterator[Record]:
    while True:
        # Near a cap on the run's queries, finishing a few examples is better than starting many.
        affordable = ledger.allowance - ledger.spent
        width = int(min(settings.in_flight, max(1, affordable / min(settings.budget, QUERIES_AN_EXAMPLE))))
        new = list(islice(jobs, max(0, width - len(runner))))
        if not new and not len(runner):
            return
        try:
            yield from runner.advance(new)
        except (RunHalted, SetupError, KeyboardInterrupt):
            yield from runner.collect()
            raise


def _manifest(
    settings: Settings,
    sample: Sample,
    checked: Checked,
    described: dict[str, Any],
    fingerprints: dict[str, str],
) -> Manifest:
    plan = checked.plan
    modes = {look_up(name)[0].mode for name in plan.attacks}
    chosen = {
        "attacks": list(plan.attacks),
        "mode": modes.pop() if len(modes) == 1 else None,
        "labelled": sample.rows.columns.label is not None,
        "columns": asdict(sample.rows.columns),
    }
    answers, names = checked.answers.items() if checked.steady else (), list(plan.labels.classes.names)
    return Manifest(
        settings=described | chosen,
        fingerprints=fingerprints,
        versions={package: version(package) for package in PACKAGES},
        classes=names,
        rows=len(sample),
        rechecks=plan.rechecks,
        first_answers={
            str(row.number): (names.index(str(label)), [scores[name] for name in names] if scores else None)
            for row, (label, scores, _) in answers
        },
    )


def _refuse_other_answers(out: Path, earlier: Manifest, checked: Checked) -> None:
    """No fingerprint sees a service that was redeployed, or a pickle that a model's file loads."""
    for row, answer in checked.answers.items() if checked.steady else ():
        place, scores = earlier.first_answers.get(str(row.number), (None, None))
        before = dict(zip(earlier.classes, scores or (), strict=False))
        if place is not None and not answer.agrees(Answer(earlier.classes[place], before)):
            raise SetupError(
                f"{out} holds a run that cannot resume: the model changed, and now answers row {row.number} "
                "differently. Use another --out."
            )


def _table_fingerprint(substitutes: Any) -> str:
    if isinstance(substitutes, Mapping):
        content = json.dumps(dict(substitutes)).encode()
    elif isinstance(substitutes, str | Path) and Path(substitutes).is_file():
        content = Path(substitutes).read_bytes()
    else:
        content = str(substitutes).encode()  # a name, or a Transformation, which prints its settings
    return hashlib.sha256(content).hexdigest()
