"""A digest of a user's attack, so that records from before an edit are not taken for its own."""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from textattack.models.wrappers import ModelWrapper
from textattack.shared.utils import ReprMixin

from textattack_hydra.baselines.guests.visit import HOOKS
from textattack_hydra.victims.local.model_file import users_modules

# What TextAttack's parts note as they run, and Python's own bookkeeping.
PASSING = {
    *HOOKS[:-1],
    *("num_queries", "initial_attacked_text", "ground_truth_output", "_search_over"),
    *("_abc_impl", "__slotnames__", "__firstlineno__", "__dict__", "__weakref__"),
}
NAMED = type | FunctionType | BuiltinFunctionType | ModuleType


def fingerprint(attack: object, source: bytes = b"") -> str:
    """Of its settings, its code and the user's code that this names. It cannot see files that it reads."""
    digest = hashlib.sha256(source)
    for part in _Walk().parts(attack):
        digest.update(part.encode(errors="replace"))
    return digest.hexdigest()


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, object] = {}  # holding each keeps its id from being used again
        self._users = {"__main__", *(name for name, _ in users_modules())}

    def parts(self, value: Any) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float | np.generic):
            yield repr(value)
        elif id(value) not in self._seen and not isinstance(value, ModelWrapper):
            self._seen[id(value)] = value
            yield (value if isinstance(value, NAMED) else type(value)).__name__
            for each in self._contents(value):
                yield from self.parts(each)

    def _contents(self, value: Any) -> list[Any]:
        match value:
            case Mapping():
                return list(value.items())
            case list() | tuple():
                return list(value)
            case set() | frozenset():
                return sorted("".join(self.parts(each)) for each in value)
            case np.ndarray() if value.dtype != object:
                return [hashlib.sha256(value.tobytes()).digest()]
            case torch.Tensor():
                return [value.detach().cpu().float().numpy()]
            case partial():
                return [value.func, value.args, value.keywords]
            case staticmethod() | classmethod() | MethodType():
                return [value.__func__]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case FunctionType() if self._is_users(value.__module__):
                return [value.__code__, value.__defaults__, value.__kwdefaults__, self._named_by(value)]
            case type() if self._is_users(value.__module__):
                return [value.__bases__, _lasting(vars(value))]
            case type() | FunctionType() | ModuleType():
                return []
        if self._is_users(type(value).__module__):
            return [type(value), _lasting(getattr(value, "__dict__", {}))]
        if isinstance(value, ReprMixin) or type(value).__module__.startswith("textattack"):
            return [
                each for each in _lasting(getattr(value, "__dict__", {})) if not isinstance(each[1], dict)
            ]
        return [value.__wrapped__] if inspect.getattr_static(value, "__wrapped__", None) else []

    def _named_by(self, function: FunctionType) -> list[Any]:
        names = sorted(_names(function.__code__))
        named = [function.__globals__[name] for name in names if name in function.__globals__]
        modules = [*(each for each in named if isinstance(each, ModuleType)), *map(sys.modules.get, names)]
        spaces = [vars(module) for module in modules if module and self._is_users(module.__name__)]
        enclosed = list(inspect.getclosurevars(function).nonlocals.values())
        return [*named, *(space[name] for space in spaces for name in names if name in space), *enclosed]

    def _is_users(self, module: str | None) -> bool:
        """A file that was loaded earlier may have left `sys.modules` since."""
        return module not in sys.modules or str(module).partition(".")[0] in self._users


def _lasting(attributes: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return sorted((name, value) for name, value in attributes.items() if name not in PASSING)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
