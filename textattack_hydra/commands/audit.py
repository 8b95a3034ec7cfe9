"""How easily one model breaks, and whether that is good enough."""

from pathlib import Path
from typing import Any

from textattack_hydra.commands.options import AUDIT_DEFAULTS, with_defaults
from textattack_hydra.commands.report import attack_and_report
from textattack_hydra.evaluation.verdict import Demand
from textattack_hydra.store.summary import withdraw_verdict


def audit(
    data: str | Path,
    model: Any,
    out: str | Path,
    attack: str | None = None,
    fail_under: float | None = None,
    attackers_budget: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Attack a model and write report.html. By default, with the fast search in the mode that suits it.

    The options are those of `hydratext audit`. Returns what is written to summary.json.
    """
    withdraw_verdict(Path(out))
    attacks, demand = [attack] if attack else None, Demand(fail_under, attackers_budget)
    return attack_and_report(data, model, attacks, Path(out), with_defaults(AUDIT_DEFAULTS, options), demand)
