"""Several attacks side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from textattack_hydra.commands.report import attack_and_report
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.options import take_options
from textattack_hydra.runs.settings import Settings


def compare(
    data: Any, model: Any, out: str | Path, attacks: str | Sequence[Any], **options: Any
) -> dict[str, Any]:
    """Run each attack on the same rows, with the same substitutes, budget, cap and query counter.

    An attack is a name, FILE.py:NAME, or a TextAttack SearchMethod, Attack or AttackRecipe. Those that
    `out` already holds are kept. The options are those of `hydratext compare`. Returns what is written to
    summary.json.
    """
    given = attacks.split(",") if isinstance(attacks, str) else attacks
    given = list(given) if isinstance(given, Iterable) else [given]
    metrics = MetricOptions(**take_options(MetricOptions, options))
    settings = replace(Settings.of(data, model, given, **options), adds_attacks=True)
    return attack_and_report(data, settings, Path(out), metrics)
