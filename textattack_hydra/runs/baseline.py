"""An earlier audit, as the source of a new one's settings, rows and faults to replay."""

import hashlib
from collections import defaultdict, deque
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.messages import counted, few
from textattack_hydra.options import flag
from textattack_hydra.runs.rows import Rows
from textattack_hydra.runs.settings import OPTION_GROUPS, Settings
from textattack_hydra.store.records import Record, as_line
from textattack_hydra.store.roster import ROSTER, Baseline, Roster, read_stored
from textattack_hydra.store.run import read_run
from textattack_hydra.victims.hosted.options import RemoteOptions

HOSTED = {entry.name for entry in fields(RemoteOptions)} - {"classes"}
# These say how to ask and read the model, so they may change with it.
OF_THE_MODEL = HOSTED | {"classes", "label_map", "multi_label", "threshold", "learn_from"}


def unwritten_options(settings: Settings) -> list[str]:
    """Those whose values cannot be had back from the manifest: objects, and what may hold a secret."""
    return [
        name
        for name, written in settings.describe().items()
        if name in _defaults()
        and not _is_written(getattr(settings.remote if name in HOSTED else settings, name), written)
    ]


def _is_written(value: Any, written: Any) -> bool:
    if isinstance(written, list):
        return all(map(_is_written, value, written, strict=False))
    if isinstance(written, dict):
        return all(map(_is_written, value.values(), written.values(), strict=False))
    return str(value) == str(written)


def _defaults() -> dict[str, Any]:
    return {entry.name: entry.default for group in OPTION_GROUPS.values() for entry in fields(group)}


class Earlier:
    def __init__(self, folder: str | Path) -> None:
        run = read_run(Path(folder).expanduser())
        self.folder, self.manifest, self.decisions, records = (
            run.folder,
            run.manifest,
            run.decisions,
            run.records,
        )
        roster = read_stored(self.folder / ROSTER, Roster)
        if roster is None or len(records) < self.manifest.rows:
            raise SetupError(f"The baseline {folder} is not a finished audit. Run its audit again first.")
        self._unwritten = roster.unwritten
        timeless = [msgspec.structs.replace(record, seconds=0.0, front=[]) for record in records]
        model, package = self.manifest.settings["model"], self.manifest.fingerprints.get("package", "")
        self.copy = Baseline(str(folder), model, package, roster.entries, timeless)
        self.fingerprint = hashlib.sha256(as_line([roster.entries, timeless])).hexdigest()
        self.asked: set[int] = set()  # the rows that it knows, by their numbers in the new file
        self.records: dict[int, Record] = {}  # of those that it attacked

    def settings(self, data: Any, model: Any, attack: str | None, given: dict[str, Any]) -> Settings:
        """Its own, for a new model. Any that is given as well must agree."""
        recorded, defaults = self.manifest.settings, _defaults()
        carried = {
            name: value
            for name, value in recorded.items()
            if name in defaults and name not in (*self._unwritten, "learn_from", "precision")
        }
        settings = Settings.of(data, model, [attack] if attack else recorded["attacks"], **carried | given)
        needed = [name for name in self._unwritten if settings.is_hosted or name not in HOSTED]
        if missing := [name for name in needed if name not in given]:
            raise SetupError(f"The baseline could not record {few(map(flag, missing))}. Give the same again.")
        now = {name: value for name, value in settings.describe().items() if name in given}
        now |= {"attack": attack} if attack else {}
        # An option that is newer than the baseline had its default there.
        before = msgspec.json.decode(msgspec.json.encode(defaults)) | recorded
        before["attack"] = recorded["attacks"][0]
        if changes := [
            f"{flag(name)} was {before[name]!r} and is now {value!r}"
            for name, value in now.items()
            if name not in OF_THE_MODEL and value != before[name]
        ]:
            raise SetupError(
                f"The baseline {self.folder} has other settings: {'; '.join(changes)}. Leave them out, or "
                "make a new baseline."
            )
        return settings

    def refuse_other_substitutes(self, fingerprint: str) -> None:
        if fingerprint != self.manifest.fingerprints["substitutes"]:
            raise SetupError(f"The table of --substitutes has changed since the baseline {self.folder}.")

    def find_rows(self, rows: Rows) -> None:
        """A row that is gone could be the very one that got worse, so none may be."""
        wanted = defaultdict[str, deque[Any]](deque)
        for entry in self.copy.entries:
            wanted[entry.content].append(entry)
        records = {record.row: record for record in self.copy.records}
        for row in rows:
            if waiting := wanted.get(row.content):
                self.asked.add(row.number)
                if record := records.get(waiting.popleft().row):
                    self.records[row.number] = record
        if gone := [entry.id for waiting in wanted.values() for entry in waiting]:
            raise SetupError(
                f"{rows.table.source} lacks {counted(len(gone), 'row')} of the baseline, or has another text "
                f"or label there: {few(gone)}. Restore them, or make a new baseline."
            )
