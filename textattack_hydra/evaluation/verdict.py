"""Whether an audited model passes its gate, on the evidence of the rows that were tested."""

from collections import Counter, defaultdict
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation import regression
from textattack_hydra.evaluation.regression import Outcome
from textattack_hydra.evaluation.statistics import proportion
from textattack_hydra.messages import counted, few, printable
from textattack_hydra.options import flag
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.store.roster import BASELINE, ROSTER, Baseline, Roster, read_stored
from textattack_hydra.store.run import Run
from textattack_hydra.victims.classes import class_key

NOT_RUN = "not yet run"


class Demand(msgspec.Struct, frozen=True):
    """What an audit asks of the model."""

    fail_under: float | None = None
    attackers_budget: bool = False  # whether a row that outlasts the budget has held
    class_fail_under: float | None = None

    def __post_init__(self) -> None:
        for name in ("fail_under", "class_fail_under"):
            if (bar := getattr(self, name)) is not None and not 0 <= bar <= 1:
                raise SetupError(f"{flag(name)} is an accuracy from 0 to 1, such as 0.6, not {bar:g}.")

    def gates(self, has_baseline: bool) -> bool:
        """Whether there is anything to pass or fail."""
        return has_baseline or self.fail_under is not None or self.class_fail_under is not None


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str
    rows: int = 0  # that the gate is about
    held: int = 0
    unsettled: int = 0
    weakest_class: str | None = None
    gated: bool = False  # whether anything was demanded
    failing_classes: list[str] | None = None  # below the floor for each class
    baseline: dict[str, Any] | None = None


def standing(record: Record, demand: Demand) -> Literal["held", "broke", "wrong", "unsettled", "exempt"]:
    """A row of a class that is not attacked speaks neither for the model nor against."""
    if record.status == "success":
        return "broke"
    if record.status == "skipped":
        is_spared = record.label == record.target or record.stop_reason == Stop.OTHER_CLASS
        return "exempt" if is_spared else "wrong"
    outlasted = demand.attackers_budget and record.stop_reason == Stop.BUDGET_SPENT and record.queries > 1
    return "held" if record.stop_reason.settles or outlasted else "unsettled"


def judge(run: Run, demand: Demand) -> Verdict:
    """A model passes only if it would with every unsettled row broken, and is weak only if with none."""
    standings: list[tuple[Record, str]] = [(each, standing(each, demand)) for each in run.records]
    tally = Counter(kind for _, kind in standings)
    causes = Counter(record.stop_reason.wording for record, kind in standings if kind == "unsettled")
    causes += Counter({NOT_RUN: run.manifest.rows - len(run.records)})
    tally["unsettled"] = causes.total()
    roster, failing = read_stored(run.folder / ROSTER, Roster), None
    comparison = _comparison(run, roster, demand)
    decisions = []
    if demand.fail_under is not None:
        decisions.append(_against(demand.fail_under, tally, run.manifest.is_sample, _subject(run)))
    if demand.class_fail_under is not None and not causes[NOT_RUN]:
        decision, failing = _each_class(run, demand.class_fail_under, standings, roster)
        decisions.append(decision)
    if comparison:
        decisions.append(regression.decide(comparison))
    gated = demand.gates(run.manifest.has_baseline)
    outcome, words = _decide(run, decisions, gated, tally, causes)
    weakest, weakest_words = _weakest(standings)
    reason = printable(" ".join(filter(None, [words, _tested(run, demand, tally, causes), weakest_words])))
    counts = run.manifest.rows - tally["exempt"], tally["held"], tally["unsettled"]
    return Verdict(outcome, reason, *counts, weakest, gated, failing, comparison)


def _comparison(run: Run, roster: Roster | None, demand: Demand) -> dict[str, Any] | None:
    def holds(record: Record) -> bool | None:
        kind = standing(record, demand)
        return None if kind == "unsettled" else kind == "held"

    if not run.manifest.has_baseline:
        return None
    if (baseline := read_stored(run.folder / BASELINE, Baseline)) is None:
        raise SetupError(f"{run.folder} has lost its {BASELINE}. Run its audit again.")
    return regression.compare_with(run, roster.entries if roster else [], baseline, holds)


def _decide(
    run: Run, decisions: list[tuple[Outcome, str]], gated: bool, tally: Counter[str], causes: Counter[str]
) -> tuple[Outcome, str]:
    """The worst of the decisions, where the run is fit to give one."""
    said = {kind: " ".join(words for each, words in decisions if each == kind) for kind in get_args(Outcome)}
    if 2 * (errors := sum(record.status == "error" for record in run.records)) > len(run.records):
        return "broken", f"{errors} of {len(run.records)} rows ended in an error."
    if said["weak"]:
        return "weak", said["weak"]
    if causes[NOT_RUN]:
        return "broken", "The run is unfinished."
    if not gated:
        return "passed", "No --fail-under was given."
    if not tally["held"] + tally["broke"]:
        return "broken", "No row was tested to the end, which says nothing about the model."
    if run.manifest.format_version < 2:
        return "broken", "These records do not say which queries went unanswered. Use another --out."
    return ("broken", said["broken"]) if said["broken"] else ("passed", said["passed"])


def _against(bar: float, tally: Counter[str], is_sample: bool, subject: str) -> tuple[Outcome, str]:
    """The one rule of evidence for a floor, be it over all the rows or over a class's."""
    rows, held, unsettled = tally.total() - tally["exempt"], tally["held"], tally["unsettled"]
    if not rows:
        return "broken", f"{subject} is unknown: the sample has no such row."
    if (held + unsettled) / rows < bar:
        most = "at most " if unsettled else ""
        return "weak", f"{subject} is {most}{(held + unsettled) / rows:.1%}, below {bar:.1%}."
    if held / rows < bar:
        return "broken", f"Whether it reaches {bar:.1%} hangs on {counted(unsettled, 'row')} left unsettled."
    if not is_sample:
        return "passed", f"{subject} is at least {held / rows:.1%}, against {bar:.1%}."
    low = proportion(held, rows)["low"] or 0
    if low < bar:
        return "broken", f"The sample is too small: its 95% interval goes down to {low:.1%}, below {bar:.1%}."
    return "passed", f"{subject} is at least {low:.1%}, the low end of its interval, against {bar:.1%}."


def _each_class(
    run: Run, bar: float, standings: list[tuple[Record, str]], roster: Roster | None
) -> tuple[tuple[Outcome, str], list[str]]:
    """Every class must pass by itself, so the intervals need no widening. One that was not drawn cannot."""
    sizes, target = roster.class_sizes if roster else {}, class_key(str(run.manifest.settings["target"]))
    tallies = defaultdict(Counter, {name: Counter[str]() for name in sizes if class_key(name) != target})
    for record, kind in standings:
        tallies[record.label or ""][kind] += 1
    found: dict[Outcome, dict[str, str]] = defaultdict(dict)
    for name, tally in sorted(tallies.items(), key=lambda each: each[1]["held"] / (each[1].total() or 1)):
        if set(tally) != {"exempt"}:
            is_sample = tally.total() < sizes[name] if name in sizes else run.manifest.is_sample
            outcome, words = _against(bar, tally, is_sample, "Accuracy under attack")
            found[outcome][name] = words[0].lower() + words[1:]
    if roster is None and run.manifest.is_sample and not found["weak"]:
        return ("broken", "The run is unfinished."), []
    for outcome, state in (("weak", "Below"), ("broken", "Undecided on")):
        if names := list(found[outcome]):
            words = f"{state} the floor for each class: {few(map(repr, names))}. In {names[0]!r}, "
            return (outcome, words + found[outcome][names[0]]), list(found["weak"])
    return ("passed", f"Every class reaches {bar:.1%}."), []


def _subject(run: Run) -> str:
    settings = run.manifest.settings
    if evaded := settings.get("evade"):
        return f"The share of {evaded!r} rows caught under attack"
    return "Accuracy under attack" + " on an even sample of the classes" * _is_even(run)


def _is_even(run: Run) -> bool:
    settings = run.manifest.settings
    return bool(settings.get("per_class") and run.manifest.is_sample and not settings.get("evade"))


def _tested(run: Run, demand: Demand, tally: Counter[str], causes: Counter[str]) -> str:
    """One sentence on what was tested and what was not."""
    manifest, settings = run.manifest, run.manifest.settings
    evaded = settings.get("evade")
    scope = counted(manifest.rows, f"{evaded!r} row" if evaded and settings["labelled"] else "row")
    if manifest.has_baseline and manifest.is_sample:  # rows that were added since had no chance to be drawn
        scope = f"the baseline's {scope}, from {manifest.eligible_rows:,}"
    elif manifest.is_sample:
        scope = f"a sample of {scope}" + (
            f" from {manifest.eligible_rows:,}" if manifest.eligible_rows else ""
        )
    if _is_even(run):
        scope += f" (up to {settings['per_class']:,} of each class, so not the file's own mix)"
    limits = [f"{', '.join(settings['edits'])} on up to {settings['max_modification_rate']:.0%} of the words"]
    limits += [f"an attacker's budget of {settings['budget']:,} queries"] * demand.attackers_budget
    words = {"held": "held", "broke": "broke", "wrong": "wrong already", "exempt": "of other classes"}
    words |= {"wrong": "missed already"} if evaded else {}
    settled = ", ".join(f"{tally[kind]:,} {word}" for kind, word in words.items() if tally[kind])
    untested = ", ".join(f"{rows:,} {cause}" for cause, rows in causes.most_common())
    parts = [settled, untested and f"unsettled: {untested}"]
    parts += [f"checks overridden: {', '.join(manifest.overridden)}"] * bool(manifest.overridden)
    return f"Of {scope}, under {' and '.join(limits)}: {'; '.join(filter(None, parts))}."


def _weakest(standings: list[tuple[Record, str]]) -> tuple[str | None, str]:
    """By the high end of each interval, so that one unlucky row does not decide."""
    counts = [
        (r.label, kind) for r, kind in standings if r.label and r.status != "error" and kind != "exempt"
    ]
    rows, held = (
        Counter(label for label, _ in counts),
        Counter(label for label, kind in counts if kind == "held"),
    )
    if not rows:
        return None, ""
    name = min(sorted(rows), key=lambda label: proportion(held[label], rows[label])["high"] or 0)
    return name, f"The weakest class is {name!r}, where {held[name]:,} of {counted(rows[name], 'row')} held."
