"""How easily one model breaks, and whether that is good enough."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.findings import run_and_report
from textattack_hydra.evaluation.options import AUDIT_DEFAULTS
from textattack_hydra.runs.folder import write_json
from textattack_hydra.runs.records import read_manifest


class Verdict(NamedTuple):
    outcome: Literal["passed", "weak", "broken"]
    reason: str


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
    summary = run_and_report(data, model, [attack] if attack else None, out, AUDIT_DEFAULTS | options)
    (figures,) = summary["attacks"].values()
    # The original and one edited text, each with its rechecks.
    can_flip = summary["settings"]["budget"] >= max(2, 2 * read_manifest(out)["rechecks"] + 1)
    summary["verdict"] = judge(figures, fail_under, can_flip)._asdict() | {"fail_under": fail_under}
    write_json(Path(out) / "summary.json", summary)
    return summary


def judge(figures: dict[str, Any], fail_under: float | None, can_flip: bool) -> Verdict:
    """Rows that the run could not settle never decide the outcome, for the model or against it."""
    counts, reasons = figures["counts"], figures["stop_reasons"]
    errors, judged = counts["error"], counts["records"] - counts["error"]
    if errors > judged:
        return Verdict("broken", f"{errors} of {errors + judged} rows ended in an error.")
    if fail_under is None:
        return Verdict("passed", "No --fail-under was given.")
    accuracy = figures["accuracy_under_attack"]["value"]
    lost, untested = errors - reasons["error"].get("bad row", 0), counts["inconclusive"]
    standing = round(accuracy * judged)
    stated = f"Accuracy under attack is {accuracy:.1%}, against a --fail-under of {fail_under:.1%}."
    if (standing + lost) / (judged + lost) < fail_under:
        return Verdict("weak", stated)
    if not counts["attacked"] or not can_flip:
        cause = "No row was attacked." if can_flip else "--budget is too small for any flip."
        return Verdict("broken", f"{cause} That says nothing about the model.")
    if (standing - untested) / (judged + lost) >= fail_under:
        return Verdict("passed", stated)
    return Verdict(
        "broken",
        f"{stated} The outcome hangs on {lost + untested} rows that ended in an error, timed out or had no "
        "substitutes.",
    )
