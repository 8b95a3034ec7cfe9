"""A folder's attacks after another command: more may join them, and none leaves."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.entrants import ATTACK_PRINT
from textattack_hydra.runs.resuming import is_by_this_package
from textattack_hydra.store.manifest import Manifest
from textattack_hydra.store.records import read_records


def refuse_edited_attacks(out: Path, earlier: Manifest, prints: Mapping[str, str]) -> None:
    """An attack that has only failed so far may be put right, since its rows are all tried again."""
    changed = {key for key, digest in prints.items() if digest != earlier.fingerprints.get(key, digest)}
    for record in read_records(out) if changed else ():
        if ATTACK_PRINT.format(record.attack) in changed and record.was_attacked and not record.is_retried:
            raise SetupError(
                f"{out} holds records of {record.attack}, whose code or settings have changed since. Give "
                "the new one another name and leave the old one out of --attacks, or use another --out."
            )


def joined(out: Path, earlier: Manifest, now: Manifest) -> Manifest:
    """A list that names every attack also gives the order: the tables set the rest against the first."""
    before, asked = earlier.settings["attacks"], now.settings["attacks"]
    new = [name for name in asked if name not in before]
    overridden = list(dict.fromkeys(earlier.overridden + now.overridden))
    if not is_by_this_package(earlier):
        if new:
            raise SetupError(
                f"{new[0]} cannot join the attacks in {out}: another build of textattack-hydra "
                f"({earlier.versions['textattack-hydra']}) ran those, and its substitutes may differ. Use "
                "another --out."
            )
        return msgspec.structs.replace(earlier, overridden=overridden)
    attacks = asked if set(before) <= set(asked) else before + new
    own_edits = set(earlier.settings["own_edits"]) - set(asked) | set(now.settings["own_edits"])
    is_alike = attacks == asked or earlier.settings["mode"] == now.settings["mode"]
    chosen = {
        "attacks": attacks,
        "own_edits": [name for name in attacks if name in own_edits],
        "mode": now.settings["mode"] if is_alike else None,
    }
    return msgspec.structs.replace(
        earlier,
        settings=earlier.settings | chosen,
        fingerprints=earlier.fingerprints | now.fingerprints,
        overridden=overridden,
    )
