"""Command-line options, made from the dataclasses that Python callers use."""

import argparse
import sys
from collections.abc import Collection, Mapping
from dataclasses import fields
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from textattack_hydra.options import flag


class StoreOnce(argparse.Action):
    """argparse's own action drops an earlier value without a word."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        if option and getattr(namespace, self.dest, self.default) not in (self.default, values):
            print(f"hydratext: {option} is given more than once, and only the last is used.", file=sys.stderr)
        setattr(namespace, self.dest, values)


def add_options(
    parser: argparse.ArgumentParser,
    groups: Mapping[str, type],
    defaults: Mapping[str, Any] | None = None,
    only: Collection[str] | None = None,
    common: Collection[str] = (),
) -> None:
    """An option that is not given stays out of the namespace, so that each default stands in one place.

    The `common` ones stand with the command's own, above the groups.
    """
    added = set()  # two groups have `classes`
    for title, group in groups.items():
        section, hints = parser.add_argument_group(title), get_type_hints(group)
        for entry in fields(group):
            if entry.name in added or (only is not None and entry.name not in only):
                continue
            added.add(entry.name)
            default, text = (defaults or {}).get(entry.name, entry.default), entry.metadata["help"]
            if default not in (None, (), "") and default is not False:
                text += f" (default: {_as_typed(default)})"
            named = {"metavar": entry.metadata["value"]} if entry.metadata["value"] else {}
            (parser if entry.name in common else section).add_argument(
                flag(entry.name),
                default=argparse.SUPPRESS,
                help=text.replace("%", "%%"),
                **_parsing(entry.name, hints[entry.name]) | named,
            )


def _as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def _parsing(name: str, hint: Any) -> dict[str, Any]:
    if isinstance(hint, UnionType):
        hint = next(kind for kind in get_args(hint) if kind is not NoneType)
    if hint is bool:
        return {"action": "store_true"}
    if hint in (int, float):
        return {"type": hint, "metavar": "N"}
    if name == "target":
        return {"type": lambda text: pairs(text) if "=" in text else text, "metavar": "CLASS"}
    if name == "threshold":
        return {"type": thresholds, "metavar": "SCORE"}
    if get_origin(hint) is Mapping:
        return {"type": pairs, "metavar": "A=B,..."}
    if get_origin(hint) is None:
        return {"metavar": "NAME"}
    if name == "protect":
        return {"action": "extend", "type": _patterns_or_names, "metavar": "A,B,..."}
    if name == "header":  # its values may hold commas
        return {"action": "append", "metavar": "NAME=VARIABLE"}
    return {"action": "extend", "type": names, "metavar": "A,B,..."}


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def numbers(text: str) -> list[int]:
    return list(map(int, names(text)))


def pairs(text: str) -> dict[str, str]:
    split = [name.partition("=") for name in names(text)]
    if not all(sign for _, sign, _ in split):
        raise argparse.ArgumentTypeError(f"expected pairs such as 0=negative,1=positive, not {text!r}")
    return {key.strip(): value.strip() for key, _, value in split}


def thresholds(text: str) -> float | dict[str, float]:
    return {name: float(value) for name, value in pairs(text).items()} if "=" in text else float(text)


def _patterns_or_names(text: str) -> list[str]:
    return [text] if text.startswith("/") and text.endswith("/") else names(text)
