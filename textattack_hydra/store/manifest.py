"""What a run was made from, by which a changed command is refused."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec

from textattack_hydra.catalogue import SHIPPED
from textattack_hydra.errors import SetupError
from textattack_hydra.files.atomic import write_json
from textattack_hydra.options import flag

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
# A file may move; its fingerprint says whether it is the same.
NAMED_BY_FINGERPRINT = ("data",)
BEFORE_THEY_WERE_OPTIONS = {"search_seed": None}
# Format 1 may hold a token in a model's URL.
UNSHOWN = {
    "model": "--model names another model",
    "url_digest": "the query or token in the model's URL changed",
}


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    settings: dict[str, Any]
    fingerprints: dict[str, str]

    def write(self, path: Path) -> None:
        write_json(path, msgspec.to_builtins(self))

    def refuse_changes(
        self, folder: Path, settings: Mapping[str, Any], prints: Mapping[str, str], free: Collection[str] = ()
    ) -> None:
        """The settings and fingerprints that are `free` may change."""
        before = BEFORE_THEY_WERE_OPTIONS | self.settings
        changes = [
            f"{flag(name)} was {before[name]!r} and is now {value!r}"
            if name not in UNSHOWN
            else UNSHOWN[name]
            for name, value in settings.items()
            if name not in (*NAMED_BY_FINGERPRINT, *free) and value != before.get(name, value)
        ] or [
            f"the {name} changed"
            for name, value in prints.items()
            if name not in free and value != self.fingerprints.get(name, value)
        ]
        if changes:
            raise SetupError(
                f"{folder} holds a run that cannot resume: {'; '.join(changes)}. Use another --out, or "
                "delete that folder."
            )


class Manifest(Provenance, frozen=True, kw_only=True):
    versions: dict[str, str]
    classes: list[str]
    rows: int
    rechecks: int = 0
    eligible_rows: int | None = None  # from which the rows were drawn
    overridden: list[str] = []  # the checks that objected, and that the user overrode
    answers: dict[str, tuple[str | None, Mapping[str, float] | None]] = {}  # to the watched rows, by row

    @property
    def is_sample(self) -> bool:
        return (
            self.rows < self.eligible_rows if self.eligible_rows else self.rows == self.settings.get("rows")
        )

    @property
    def has_baseline(self) -> bool:
        return self.fingerprints.get("baseline", "none") != "none"


def read_manifest(folder: str | Path) -> Manifest:
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise SetupError(f"{folder} is not a run folder: it has no {MANIFEST}.")
    manifest = read_versioned(path, Manifest)
    shipped = [name for name in manifest.settings.get("attacks", ()) if name.startswith(f"{SHIPPED}:")]
    manifest.settings.setdefault("own_edits", shipped)  # earlier releases had no others
    return manifest


def read_versioned[Versioned: Provenance](path: Path, kind: type[Versioned]) -> Versioned:
    try:
        content = json.loads(path.read_bytes())
        if (version := int(content["format_version"])) <= FORMAT_VERSION:
            return msgspec.convert(_from_version_1(content) if version == 1 else content, kind)
    except (ValueError, LookupError, TypeError) as error:
        raise SetupError(f"{path} is damaged, or was not written by textattack-hydra.") from error
    raise SetupError(
        f"{path.parent} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade textattack-hydra."
    )


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It gave the checked rows' answers by the places of the classes, and had no validator."""
    names = content.get("classes", [])
    answers = {
        row: (names[place], scores and dict(zip(names, scores, strict=True)))
        for row, (place, scores) in content.get("first_answers", {}).items()
    }
    return content | {
        "answers": answers,
        "settings": {"validator": "off", "edits": ["synonyms"], "threshold": None, "evade": None}
        | {"multi_label": False}
        | content["settings"],
    }
