"""Several attacks side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_hydra.commands.report import attack_and_report


def compare(
    data: str | Path, model: Any, out: str | Path, attacks: str | Sequence[str], **options: Any
) -> dict[str, Any]:
    """Run each attack on the same rows, with the same substitutes, budget, cap and query counter.

    The options are those of `hydratext compare`. Returns what is written to summary.json.
    """
    names = attacks.split(",") if isinstance(attacks, str) else attacks
    return attack_and_report(data, model, names, Path(out), options)
