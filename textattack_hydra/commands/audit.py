"""How easily one model breaks, and whether that is good enough."""

from pathlib import Path
from typing import Any

from textattack_hydra.commands.options import AUDIT_DEFAULTS
from textattack_hydra.commands.report import attack_and_report
from textattack_hydra.errors import SetupError


def audit(
    data: str | Path,
    model: Any,
    out: str | Path,
    attack: str | None = None,
    fail_under: float | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Attack a model and write report.html. By default, with the fast search in the mode that suits it.

    The options are those of `hydratext audit`. Returns what is written to summary.json.
    """
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise SetupError(f"--fail-under is an accuracy from 0 to 1, such as 0.6, not {fail_under:g}.")
    attacks, gate = [attack] if attack else None, {"fail_under": fail_under}
    return attack_and_report(data, model, attacks, Path(out), AUDIT_DEFAULTS | options, gate)
