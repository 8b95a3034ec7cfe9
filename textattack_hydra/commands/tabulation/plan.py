"""A table's plan: from nested keys to the options of each case. The innermost value of a key wins."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.options import TABLE_BUDGETS, MetricOptions
from textattack_hydra.options import take_options
from textattack_hydra.runs.settings import OPTION_GROUPS, Settings
from textattack_hydra.store.table import Case, Layout
from textattack_hydra.victims.hosted.options import public_url

LARGEST_FILE = 1_000_000  # bytes
# The keys of each level, and their types in a file.
OPTIONS = {
    name: hint
    for group in (*OPTION_GROUPS.values(), MetricOptions)
    for name, hint in get_type_hints(group).items()
    if name != "search_seed"
} | {"attacks": list[str] | str}
NAMED = dict[str, str | dict[str, Any]] | list[str] | str
MODEL_KEYS = OPTIONS | {"source": str}
DATA_KEYS = MODEL_KEYS | {"models": NAMED}
TOP_KEYS = OPTIONS | {"data": NAMED, "models": NAMED, "seeds": list[int], "budgets": list[int]}


@dataclass(frozen=True)
class Planned:
    """A case, and what `compare` is given for it."""

    case: Case
    data: Any
    attacks: Any
    options: dict[str, Any]
    settings: Settings

    @property
    def title(self) -> str:
        return f"{self.case.model} on {self.case.data}"


def read_plan(path: str | Path) -> dict[str, Any]:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise ValueError(f"it is over the limit of {LARGEST_FILE:,} bytes")
        plan = tomllib.loads(content.decode("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SetupError(f"{path} cannot be read as a TOML file in UTF-8: {error}") from error
    with about(str(path)):
        _check_types(plan, TOP_KEYS)
    return plan


def plan_cases(plan: Mapping[str, Any]) -> tuple[Layout, list[Planned]]:
    _check_keys(plan, TOP_KEYS)
    shared = dict(plan)
    seeds = _numbers("seeds", shared.pop("seeds", [0]), least=0)
    budgets = _numbers("budgets", shared.pop("budgets", TABLE_BUDGETS), least=1)
    if not seeds:
        raise SetupError("`seeds` needs at least one seed.")
    planned = []
    for data_name, data, of_data in _entries("data", shared.pop("data", None), DATA_KEYS):
        data = list(data) if isinstance(data, Iterator) else data  # it is read for every run
        options = shared | of_data
        with about(f"data.{data_name}"):
            models = list(_entries("models", options.pop("models", None), MODEL_KEYS))
        for model_name, model, of_model in models:
            with about(f"{model_name} on {data_name}"):
                planned.append(_planned(data_name, data, model_name, model, options | of_model))
    return Layout(cases=[each.case for each in planned], seeds=seeds, budgets=sorted(budgets)), planned


@contextmanager
def about(place: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{place}: {error}") from error


def _planned(data_name: str, data: Any, model_name: str, model: Any, options: dict[str, Any]) -> Planned:
    if not (attacks := options.pop("attacks", None)):
        raise SetupError("`attacks` is missing.")
    attacks = [name.strip() for name in attacks.split(",")] if isinstance(attacks, str) else attacks
    attacks = list(attacks) if isinstance(attacks, Iterable) else [attacks]
    of_run = dict(options)
    MetricOptions(**take_options(MetricOptions, of_run))
    settings = Settings.of(data, model, attacks, **of_run)
    described = settings.describe()
    case = Case(
        data=data_name,
        model=model_name,
        data_source=described["data"],
        model_source=described["model"]
        + f", {settings.remote.chat_model}" * bool(settings.remote.chat_model),
        attacks=list(settings.attacks or ()),
    )
    return Planned(case, data, attacks, options, settings)


def _entries(key: str, given: Any, keys: Mapping[str, Any]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """The name, the source and the options of each data set or model."""
    given = [given] if isinstance(given, str | PathLike) else given
    if isinstance(given, Sequence) and all(isinstance(each, str | PathLike) for each in given):
        if len(named := dict(map(_name_and_source, given))) < len(given):
            raise SetupError(f"`{key}` has a name twice. Give each its own, as NAME=SOURCE.")
        given = named
    if not isinstance(given, Mapping | None):
        raise SetupError(f"`{key}` needs a name for each object, as in {{'name': object}}.")
    if not given:
        raise SetupError(f"`{key}` is missing.")
    for name, entry in given.items():
        if not isinstance(name, str) or not name.strip():
            raise SetupError(f"`{key}` needs texts as names, not {name!r}.")
        options = dict(entry) if isinstance(entry, Mapping) else {"source": entry}
        with about(f"{key}.{name}"):
            _check_keys(options, keys)
            if "source" not in options:
                raise SetupError("`source` is missing.")
        yield name, options.pop("source"), options


def _name_and_source(given: str | PathLike[str]) -> tuple[str, Any]:
    """Of NAME=SOURCE, or of a source that is its own name."""
    name, sign, source = str(given).partition("=")
    if sign and isinstance(given, str) and not {"/", ":"} & set(name):
        return name, source
    return public_url(str(given)) if "://" in str(given) else str(given), given


def _numbers(key: str, given: Any, least: int) -> list[int]:
    numbers: list[Any] = list(given) if hasattr(given, "__iter__") else [None]
    if not all(isinstance(each, Integral) and int(each) >= least for each in numbers):
        raise SetupError(f"`{key}` is a list of whole numbers from {least} up, not {given!r}.")
    if len(set(numbers)) < len(numbers):
        raise SetupError(f"`{key}` has a number twice.")
    return list(map(int, numbers))


def _check_keys(given: Mapping[str, Any], keys: Mapping[str, Any]) -> None:
    for key in given:
        if key in keys:
            continue
        if key in TOP_KEYS:
            raise SetupError(f"`{key}` belongs further out. A file's top level comes before any [heading].")
        near = get_close_matches(str(key).lower(), keys, 1)
        hint = f"Did you mean `{near[0]}`?" if near else f"They are: {', '.join(sorted(keys))}."
        raise SetupError(f"There is no key `{key}`. {hint}")


def _check_types(given: Mapping[str, Any], keys: Mapping[str, Any]) -> None:
    _check_keys(given, keys)
    for key, value in given.items():
        try:
            msgspec.convert(value, keys[key])
        except msgspec.ValidationError as error:
            raise SetupError(f"`{key}` has the wrong type. {error}.".replace(" | null", "")) from error
        if key in ("data", "models") and isinstance(value, dict):
            for name, entry in value.items():
                if isinstance(entry, dict):
                    with about(f"{key}.{name}"):
                        _check_types(entry, DATA_KEYS if key == "data" else MODEL_KEYS)
