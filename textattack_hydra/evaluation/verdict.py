"""Whether an audited model passes its gate, on the evidence of the rows that were tested."""

from collections import Counter
from typing import Literal, NamedTuple

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.statistics import proportion
from textattack_hydra.messages import counted, printable
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import Run

NOT_RUN = "not yet run"


class Demand(msgspec.Struct, frozen=True):
    """What an audit asks of the model."""

    fail_under: float | None = None
    attackers_budget: bool = False  # whether a row that outlasts the budget has held

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise SetupError(
                f"--fail-under is an accuracy from 0 to 1, such as 0.6, not {self.fail_under:g}."
            )


class Verdict(NamedTuple):
    outcome: Literal["passed", "weak", "broken"]
    reason: str
    rows: int = 0  # that the gate is about
    held: int = 0
    unsettled: int = 0
    weakest_class: str | None = None


def standing(record: Record, demand: Demand) -> Literal["held", "broke", "wrong", "unsettled", "exempt"]:
    """A row of the target's own class cannot be attacked, so it speaks neither for the model nor against."""
    if record.status == "success":
        return "broke"
    if record.status == "skipped":
        is_spared = record.label == record.target or record.stop_reason == Stop.OTHER_CLASS
        return "exempt" if is_spared else "wrong"
    outlasted = demand.attackers_budget and record.stop_reason == Stop.BUDGET_SPENT and record.queries > 1
    return "held" if record.stop_reason.settles or outlasted else "unsettled"


def judge(run: Run, demand: Demand) -> Verdict:
    """A model passes only if it would with every unsettled row broken, and is weak only if with none."""
    standings: list[tuple[Record, str]] = [(record, standing(record, demand)) for record in run.records]
    tally = Counter(kind for _, kind in standings)
    causes = Counter(record.stop_reason.wording for record, kind in standings if kind == "unsettled")
    causes += Counter({NOT_RUN: run.manifest.rows - len(run.records)})
    rows, held, unsettled = run.manifest.rows - tally["exempt"], tally["held"], causes.total()
    weakest, weakest_words = _weakest(standings)
    outcome, decision = _decide(run, demand.fail_under, rows, tally, causes)
    reason = " ".join(filter(None, [decision, _tested(run, demand, tally, causes), weakest_words]))
    return Verdict(outcome, printable(reason), rows, held, unsettled, weakest)


def _decide(
    run: Run, bar: float | None, rows: int, tally: Counter[str], causes: Counter[str]
) -> tuple[Literal["passed", "weak", "broken"], str]:
    errors, held, unsettled = (
        sum(record.status == "error" for record in run.records),
        tally["held"],
        causes.total(),
    )
    if 2 * errors > len(run.records):
        return "broken", f"{errors} of {len(run.records)} rows ended in an error."
    if bar is not None and rows and (held + unsettled) / rows < bar:
        most = "at most " if unsettled else ""
        return "weak", f"Accuracy under attack is {most}{(held + unsettled) / rows:.1%}, below {bar:.1%}."
    if causes[NOT_RUN]:
        return "broken", "The run is unfinished."
    if bar is None:
        return "passed", "No --fail-under was given."
    if not held + tally["broke"]:
        return "broken", "No row was tested to the end, which says nothing about the model."
    if run.manifest.format_version < 2:
        return "broken", "These records do not say which queries went unanswered. Use another --out."
    if held / rows < bar:
        return "broken", f"Whether it reaches {bar:.1%} hangs on {counted(unsettled, 'row')} left unsettled."
    if not run.manifest.is_sample:
        return "passed", f"Accuracy under attack is at least {held / rows:.1%}, against {bar:.1%}."
    low = proportion(held, rows)["low"] or 0
    if low < bar:
        return "broken", f"The sample is too small: its 95% interval goes down to {low:.1%}, below {bar:.1%}."
    return (
        "passed",
        f"Accuracy under attack is at least {low:.1%}, the low end of its interval, against {bar:.1%}.",
    )


def _tested(run: Run, demand: Demand, tally: Counter[str], causes: Counter[str]) -> str:
    """One sentence on what was tested and what was not."""
    manifest, settings = run.manifest, run.manifest.settings
    scope = counted(manifest.rows, "row")
    if manifest.is_sample:
        scope = f"a sample of {scope}" + (
            f" from {manifest.eligible_rows:,}" if manifest.eligible_rows else ""
        )
    limits = [f"swaps of up to {settings['max_modification_rate']:.0%} of the words"]
    limits += [f"an attacker's budget of {settings['budget']:,} queries"] * demand.attackers_budget
    words = {"held": "held", "broke": "broke", "wrong": "wrong already", "exempt": "in the target class"}
    settled = ", ".join(f"{tally[kind]:,} {word}" for kind, word in words.items() if tally[kind])
    untested = ", ".join(f"{rows:,} {cause}" for cause, rows in causes.most_common())
    parts = [settled, untested and f"unsettled: {untested}"]
    parts += [f"checks overridden: {', '.join(manifest.overridden)}"] * bool(manifest.overridden)
    return f"Of {scope}, under {' and '.join(limits)}: {'; '.join(filter(None, parts))}."


def _weakest(standings: list[tuple[Record, str]]) -> tuple[str | None, str]:
    """Of equal shares, the one on more rows."""
    counts = [
        (r.label, kind) for r, kind in standings if r.label and r.status != "error" and kind != "exempt"
    ]
    rows, held = (
        Counter(label for label, _ in counts),
        Counter(label for label, kind in counts if kind == "held"),
    )
    if not rows:
        return None, ""
    name = min(sorted(rows), key=lambda label: (held[label] / rows[label], -rows[label]))
    return name, f"The weakest class is {name!r}, where {held[name]:,} of {counted(rows[name], 'row')} held."
