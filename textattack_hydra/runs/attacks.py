"""The attacks that a run can name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textattack_hydra.baselines.catalogue import BASELINES
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.fast import FastSearch
from textattack_hydra.plugin.search import HydraTextSearch, SolutionSearch

FAST = {"score": "hydratext-fast", "decision": "hydratext-fast-decision"}
SHIPPED_PREFIX = "textattack"

SEARCHES: dict[str, tuple[type[SolutionSearch], str]] = {
    "hydratext": (HydraTextSearch, "score"),
    "hydratext-decision": (HydraTextSearch, "decision"),
    **{name: (FastSearch, mode) for mode, name in FAST.items()},
    **BASELINES,
}


class AttackKind(NamedTuple):
    mode: str
    search: Callable[..., SolutionSearch] | None = None
    shipped_recipe: str | None = None


def attack_kind(name: str, effort: str) -> AttackKind:
    """`hydratext-fast:max` sets that attack's own effort, and `textattack:pwws` is a recipe as it ships."""
    base, _, detail = name.partition(":")
    if base == SHIPPED_PREFIX and detail:
        return AttackKind("score", shipped_recipe=detail)
    if base in FAST.values():
        return AttackKind(SEARCHES[base][1], partial(FastSearch, effort=detail or effort))
    if name not in SEARCHES:
        raise SetupError(
            f"There is no attack {name!r}. Choose from {', '.join(SEARCHES)}, or {SHIPPED_PREFIX}:RECIPE."
        )
    search, mode = SEARCHES[name]
    return AttackKind(mode, search)
