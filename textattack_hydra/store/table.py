"""The folder of a table: a list of its cases, and a run folder for each case and seed."""

import hashlib
import re
from pathlib import Path

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.files.atomic import write_json
from textattack_hydra.store.manifest import MANIFEST
from textattack_hydra.store.run import Run, read_run

LAYOUT, RUNS = "cases.json", "runs"
LONGEST_FOLDER_NAME = 60


class Case(msgspec.Struct, frozen=True, kw_only=True):
    """One model on one data set. Each has a name, and a source that holds no secret."""

    data: str
    model: str
    data_source: str
    model_source: str
    attacks: list[str]

    def folder(self, out: str | Path, seed: int | None = None) -> Path:
        own = Path(out, RUNS, _folder_name(self.data), _folder_name(self.model))
        return own if seed is None else own / f"seed-{seed}"


class Layout(msgspec.Struct, frozen=True, kw_only=True):
    cases: list[Case]
    seeds: list[int]
    budgets: list[int]

    def write(self, out: Path) -> None:
        write_json(out / LAYOUT, msgspec.to_builtins(self))

    def runs(self, out: str | Path, case: Case) -> dict[int, Run]:
        """Those that were begun, by seed."""
        folders = {seed: case.folder(out, seed) for seed in self.seeds}
        return {seed: read_run(folder) for seed, folder in folders.items() if (folder / MANIFEST).exists()}


def is_table(folder: str | Path) -> bool:
    return Path(folder, LAYOUT).is_file() and not Path(folder, MANIFEST).exists()


def read_layout(folder: str | Path) -> Layout:
    path = Path(folder, LAYOUT)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Layout)
    except ValueError as error:
        raise SetupError(f"{path} is damaged, or was not written by textattack-hydra.") from error


def _folder_name(name: str) -> str:
    """A name that has to be changed gets a digest, so that two cannot meet, even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:LONGEST_FOLDER_NAME]
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
    return name if plain == name else f"{plain}.{digest}"
