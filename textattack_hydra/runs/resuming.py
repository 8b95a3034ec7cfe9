"""Whether the records in a folder were made by this very set-up, and may stand beside new ones."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from textattack_hydra.catalogue import learns
from textattack_hydra.errors import SetupError
from textattack_hydra.runs.checks.setup import Plan
from textattack_hydra.runs.checks.watch import changed_among, replays
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.folder import earlier_manifest
from textattack_hydra.store.manifest import Manifest
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.victim import Victim

PACKAGE = Path(__file__).parents[1]
DECIDING_FOLDERS = ("attack", "baselines", "evolution", "learning", "substitutes", "validator", "victims")


@cache
def package_fingerprint() -> str:
    """Of the code and tables that decide what an attack finds. Two builds can share a version number."""
    files = (file for folder in DECIDING_FOLDERS for file in (PACKAGE / folder).rglob("*"))
    contents = (file.read_bytes() for file in sorted(files) if file.is_file() and file.suffix != ".pyc")
    return hashlib.sha256(b"".join(contents)).hexdigest()


def table_fingerprint(substitutes: Any) -> str:
    if isinstance(substitutes, Mapping):
        content = json.dumps(dict(substitutes)).encode()
    elif isinstance(substitutes, str | Path) and Path(substitutes).is_file():
        content = Path(substitutes).read_bytes()
    else:
        content = str(substitutes).encode()  # a name, or a Transformation, which prints its settings
    return hashlib.sha256(content).hexdigest()


def is_by_this_package(manifest: Manifest) -> bool:
    return manifest.fingerprints.get("package") == package_fingerprint()


def with_the_default_of_its_day(settings: Settings, out: Path) -> Settings:
    """The same command still finds its work done in a folder from before the default attack learnt."""
    if (earlier := earlier_manifest(out)) and not is_by_this_package(earlier):
        then = earlier.settings["attacks"]
        now = [f"{name}:learn" for name in then]
        if all(map(learns, now)) and list(settings.attacks or now) == now and not settings.adds_attacks:
            return replace(settings, attacks=then)
    return settings


def refuse_another_package(out: Path, earlier: Manifest) -> None:
    """A finished run has nothing left to mix with."""
    if not is_by_this_package(earlier) and not is_finished(out, earlier):
        raise SetupError(
            f"{out} holds a run that cannot resume: the package changed. It was begun by another build of "
            f"textattack-hydra ({earlier.versions['textattack-hydra']}), whose search or substitutes "
            "differ. Finish it with that one, or use another --out. `hydratext report` reads it as it is."
        )


def is_finished(out: Path, manifest: Manifest) -> bool:
    return sum(1 for _ in read_records(out)) >= manifest.rows * len(manifest.settings["attacks"])


def refuse_another_model(out: Path, earlier: Manifest, now: Manifest, plan: Plan, victim: Victim) -> None:
    """No fingerprint sees a service that was redeployed, or the weights that a model's file loads."""
    if "weights" in now.fingerprints and "weights" in earlier.fingerprints:
        return
    originals = [
        replace(known, answer=Answer(*earlier.answers[str(row)]))
        for row, known in plan.watched.items()
        if str(row) in earlier.answers
    ]
    victim = replace(plan.prepare(victim), purpose="checks")
    edited = replays(read_records(out), plan.multi_label, plan.evade)
    groups: dict[str, Sequence[Any]] = {"original": originals, "edited": edited}
    for kind, texts in groups.items():
        if changed := changed_among(victim, texts, plan.steady):
            raise SetupError(
                f"{out} holds a run that cannot resume: the model changed, and now answers {len(changed)} "
                f"of {len(texts)} {kind} texts differently. Use another --out."
            )
