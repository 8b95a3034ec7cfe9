"""Several attacks side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_hydra.commands.report import attack_and_report
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.options import take_options
from textattack_hydra.runs.settings import Settings


def compare(
    data: Any, model: Any, out: str | Path, attacks: str | Sequence[str], **options: Any
) -> dict[str, Any]:
    """Run each attack on the same rows, with the same substitutes, budget, cap and query counter.

    The options are those of `hydratext compare`. Returns what is written to summary.json.
    """
    names = attacks.split(",") if isinstance(attacks, str) else attacks
    metrics = MetricOptions(**take_options(MetricOptions, options))
    return attack_and_report(data, Settings.of(data, model, names, **options), Path(out), metrics)
