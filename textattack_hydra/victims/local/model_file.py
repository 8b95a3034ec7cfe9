"""Loading `file.py:name`. The file imports its own neighbours, as a script would."""

import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from os import PathLike
from pathlib import Path
from typing import Any

from textattack_hydra.errors import SetupError

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

# Each model's folder, and the modules that loading it brought in from there.
_imported: dict[Path, set[str]] = {}


def split_spec(spec: str | PathLike[str]) -> tuple[Path | None, str]:
    file, _, name = str(spec).rpartition(":")
    if str(spec).endswith(".py"):
        raise SetupError(f"Say which object in the file is the model: {spec}:NAME.")
    return (Path(file).expanduser(), name) if file.endswith(".py") else (None, "")


def load_from_file(file: Path, name: str) -> Any:
    spec = importlib.util.spec_from_file_location(f"hydratext_model_{file.stem}", file)
    if not file.is_file() or spec is None or spec.loader is None:
        raise SetupError(f"The model's file {file} does not exist.")
    with _importing_from(file.resolve().parent):
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
            return getattr(module, name)
        except (Exception, SystemExit) as error:  # its exit code would read as a verdict
            raise SetupError(
                f"Loading {name!r} from {file} failed: {type(error).__name__}: {error}"
            ) from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    others = {other: names for other, names in _imported.items() if other != folder}
    stale = _namesakes(folder).union(*others.values())
    for name in [name for name in sys.modules if name.partition(".")[0] in stale]:
        del sys.modules[name]
    before, entry = set(sys.modules), str(folder)
    sys.path.insert(0, entry)
    try:
        yield
    finally:
        brought = {name for name, file in users_modules() if file.is_relative_to(folder)} - before
        _imported.setdefault(folder, set()).update(brought)
        # From now on it hides no library from this program, but stays ahead of other models' folders.
        if entry in sys.path:
            sys.path.remove(entry)
        rivals = (place for place, path in enumerate(sys.path) if Path(path) in others)
        sys.path.insert(next(rivals, len(sys.path)), entry)


def _namesakes(folder: Path) -> set[str]:
    """The modules that came from elsewhere, though the folder has its own of that name."""
    return {
        name
        for name, file in users_modules()
        if (spec := PathFinder.find_spec(name, [str(folder)]))
        and spec.origin
        and not file.is_relative_to(folder / name)
        and file != Path(spec.origin).resolve()
    }


def users_modules() -> Iterator[tuple[str, Path]]:
    """The top-level name and the file of each loaded module that is no library's."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        file = inspect.getattr_static(module, "__file__", None)  # a lazy module would import on a miss
        is_fixed = top in sys.stdlib_module_names or top in ("__main__", __name__.partition(".")[0])
        if isinstance(file, str) and not is_fixed and not any(part in file for part in LIBRARY_FOLDERS):
            yield top, Path(file).resolve()
