"""Whether an audited model passes its gate."""

from typing import Any, Literal, NamedTuple

from textattack_hydra.stops import Stop


class Verdict(NamedTuple):
    outcome: Literal["passed", "weak", "broken"]
    reason: str


def judge(summary: dict[str, Any], rechecks: int, fail_under: float | None) -> Verdict:
    """Rows that the run could not settle never decide the outcome, for the model or against it."""
    (figures,) = summary["attacks"].values()
    # The original and one edited text, each with its rechecks.
    can_flip = summary["settings"]["budget"] >= max(2, 2 * rechecks + 1)
    counts, reasons = figures["counts"], figures["stop_reasons"]
    errors, judged = counts["error"], counts["records"] - counts["error"]
    if errors > judged:
        return Verdict("broken", f"{errors} of {errors + judged} rows ended in an error.")
    if fail_under is None:
        return Verdict("passed", "No --fail-under was given.")
    accuracy = figures["accuracy_under_attack"]["value"]
    lost, untested = errors - reasons["error"].get(Stop.BAD_ROW, 0), counts["inconclusive"]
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
