"""How easily one model breaks, and whether that is good enough."""

from pathlib import Path
from typing import Any

from textattack_hydra.commands.options import AUDIT_DEFAULTS, with_defaults
from textattack_hydra.commands.report import attack_and_report
from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.verdict import Demand
from textattack_hydra.options import take_options
from textattack_hydra.runs.baseline import Earlier
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.summary import read_summary, withdraw_verdict


def audit(
    data: Any,
    model: Any,
    out: str | Path,
    attack: str | None = None,
    fail_under: float | None = None,
    attackers_budget: bool = False,
    class_fail_under: float | None = None,
    baseline: str | Path | None = None,
    clean_rows: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Attack a model and write report.html. By default, with the fast search in the mode that suits it.

    `data` is a file, a DataFrame, a data set or a list. The options are those of `hydratext audit`. Returns
    what is written to summary.json.
    """
    if baseline is not None and Path(baseline).expanduser().resolve() == Path(out).resolve():
        raise SetupError("--out must be another folder than --baseline.")
    withdraw_verdict(Path(out))
    if clean_rows is not None and (clean_rows < 0 or baseline is not None):
        raise SetupError("--clean-rows is 0 or more, and does not go with --baseline, whose rows are used.")
    metrics = MetricOptions(**take_options(MetricOptions, options))
    earlier = None if baseline is None else Earlier(baseline)
    if earlier:
        settings = earlier.settings(data, model, attack, options)
        attackers_budget |= read_summary(earlier.folder).get("verdict", {}).get("attackers_budget", False)
    else:
        options = with_defaults(AUDIT_DEFAULTS, options)
        settings = Settings.of(data, model, [attack] if attack else None, **options)
    demand = Demand(fail_under, attackers_budget, class_fail_under)
    return attack_and_report(data, settings, Path(out), metrics, demand, earlier, clean_rows)
