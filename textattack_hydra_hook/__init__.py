"""Adds the plugin to TextAttack, which has no plugin mechanism, at the moment TextAttack is imported.

textattack_hydra.pth runs `install` at the start of every Python process, so this file imports only `sys`
until TextAttack is asked for.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# After each module on the left is imported, call `run` in the module on the right.
_STEPS = {
    # TextAttack has now made its one attempt to download NLTK's data, and does not need it yet.
    "textattack.shared.utils.install": "textattack_hydra_hook.stopwords",
    "textattack": "textattack_hydra_hook.names",
}


def install() -> None:
    """Register now if TextAttack is loaded, and otherwise when it is. A second call does nothing."""
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    if "textattack" in sys.modules:
        _run_step("textattack")


def _run_step(module_name: str) -> None:
    import importlib
    import warnings

    try:
        importlib.import_module(_STEPS[module_name]).run()
    except Exception as error:  # A fault here must not take TextAttack's own recipes down.
        warnings.warn(f"textattack-hydra could not run {_STEPS[module_name]}: {error!r}", stacklevel=2)


class _Finder:
    """Stays installed, so that a `find_spec` probe or a failed import does not use it up."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _STEPS:
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        specs = (finder.find_spec(name, path, target) for finder in others)
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        assert spec.loader is not None
        self._spec = spec
        self._loader = spec.loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _run_step(self._spec.name)
