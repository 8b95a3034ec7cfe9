"""Whether a model is worse than its baseline, row by row, overall or in a class."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from textattack_hydra.evaluation.statistics import chance_of_decline
from textattack_hydra.messages import counted, few
from textattack_hydra.stops import Stop
from textattack_hydra.store.decisions import decided
from textattack_hydra.store.records import Record
from textattack_hydra.store.roster import Baseline, Entry
from textattack_hydra.store.run import Run

Outcome = Literal["passed", "weak", "broken"]
# Of one false alarm in 20, a quarter each goes to the two accuracies and to their two sets of classes.
LEVEL = 0.05 / 4
MISSED_BY_CHANCE = 0.05  # of a model's faults, at most
MEASURES = {"clean": "Clean accuracy", "attacked": "Accuracy under attack"}


class Pair(NamedTuple):
    id: str
    label: str | None
    before: bool | None  # None: unsettled
    after: bool | None
    is_replayed: bool = False


class Change(TypedDict):
    label: str | None  # None for all the rows
    rows: int
    before: int
    after: int
    lost: list[str]  # ids
    gained: int
    unsettled: int
    p: float
    outcome: Outcome


def compare_with(
    run: Run, entries: Sequence[Entry], baseline: Baseline, holds: Callable[[Record], bool | None]
) -> dict[str, Any]:
    """Copies of a row are one piece of evidence. A row that neither run could settle is none."""

    def held(entry: Entry, record: Record | None) -> bool | None:
        """A label that is no class of the model makes a bad row, which that model is sure to get wrong."""
        if record is None:
            return None
        return False if record.stop_reason == Stop.BAD_ROW and entry.right is False else holds(record)

    old_records = (decided(record, run.decisions) for record in baseline.records)
    old, new = _by_content(baseline.entries, old_records), _by_content(entries, run.records)
    pairs: dict[str, list[Pair]] = {name: [] for name in MEASURES}
    left_out = dict.fromkeys(MEASURES, 0)
    faults = {"replayed": sum(record.replayed for record in run.records), "fixed": 0, "before": 0}
    for content, (was, old_record) in old.items():
        now, record = new.get(content, (Entry(was.row, was.id, content, was.label), None))
        if was.right is not None or now.right is not None:
            pairs["clean"].append(Pair(now.id, was.label, was.right, now.right))
        elif was.label:
            left_out["clean"] += 1
        if old_record is None or (old_record.target and old_record.label == old_record.target):
            continue
        before, after = held(was, old_record), held(now, record)
        missed = bool(record and record.replayed and not old_record.replayed)
        if record and before is None and after is None and record.stop_reason == old_record.stop_reason:
            left_out["attacked"] += 1
        else:
            pairs["attacked"].append(Pair(now.id, old_record.label, before, after, missed))
        faults["before"] += bool(old_record.edits)
        faults["fixed"] += bool(old_record.edits and after)
    measures = {
        name: measure(pairs[name]) | {"left_out": left_out[name]}
        for name in MEASURES
        if name == "attacked" or run.manifest.settings["labelled"]
    }
    same_build = baseline.package == run.manifest.fingerprints.get("package")
    return {
        "folder": baseline.folder,
        "model": baseline.model,
        "same_build": same_build,
        "faults": faults,
        "measures": measures,
    }


def measure(pairs: Sequence[Pair]) -> dict[str, Any]:
    """The classes share one level between them, or among 77 some would always look worse."""
    by_class = defaultdict(list)
    for pair in pairs:
        if pair.label:
            by_class[pair.label].append(pair)
    classes = [_change(label, own, LEVEL / len(by_class)) for label, own in by_class.items()]
    classes.sort(key=lambda change: (change["p"], change["label"]))
    return {"overall": _change(None, pairs, LEVEL), "classes": classes}


def decide(comparison: dict[str, Any]) -> tuple[Outcome, str]:
    outcome, words = _worst(comparison["measures"])
    caution = " Another build of textattack-hydra made the baseline, so the search differs too."
    return outcome, words + caution * (not comparison["same_build"])


def _worst(measures: dict[str, Any]) -> tuple[Outcome, str]:
    changes = [(name, each) for name, own in measures.items() for each in (own["overall"], *own["classes"])]
    if worse := [_in_words(name, each) for name, each in changes if each["outcome"] == "weak"]:
        more = f" So did {len(worse) - 4:,} more; see the summary." * (len(worse) > 4)
        return "weak", f"Worse than the baseline. {' '.join(worse[:4])}{more}"
    for name, each in changes:
        if each["outcome"] == "broken":
            subject, rows = _subject(name, each, str.lower), counted(each["unsettled"], "row")
            return "broken", f"Whether {subject} fell hangs on {rows} that one of the runs left unsettled."
    for own in measures.values():
        settled = own["overall"]["rows"] - own["overall"]["unsettled"]
        if own["left_out"] > settled or chance_of_decline([True] * settled, [False] * settled) > LEVEL:
            return "broken", f"Both runs settled only {counted(settled, 'row')}, too few to compare them."
    figures = [
        f"{MEASURES[name].lower()} went from {each['before']:,} to {each['after']:,} of "
        f"{counted(each['rows'], 'row')}"
        for name, each in changes
        if each["label"] is None
    ]
    left_out = measures["attacked"]["left_out"]
    without = f", leaving out {left_out:,} that neither run settled" * bool(left_out)
    return "passed", f"Not significantly worse than the baseline: {', and '.join(figures)}{without}."


def _change(label: str | None, pairs: Sequence[Pair], level: float) -> Change:
    """Worse only if so with every unsettled row in its favour, and passed only if so with all against it.

    Any search misses a few faults by chance. Those that the baseline missed show as lost rows, so for the
    test, those that the fresh search missed show as gained ones. More than a few are no chance, but a model
    that is harder to search, and they must not hide its losses.
    """
    by_chance = math.ceil(MISSED_BY_CHANCE * sum(pair.before is False for pair in pairs))
    excused = set([place for place, pair in enumerate(pairs) if pair.is_replayed][:by_chance])
    at_best, at_worst = (
        chance_of_decline(
            [not luck if pair.before is None else pair.before for pair in pairs],
            [
                luck if pair.after is None else pair.after or place in excused
                for place, pair in enumerate(pairs)
            ],
        )
        for luck in (True, False)
    )
    return Change(
        label=label,
        rows=len(pairs),
        before=sum(pair.before is True for pair in pairs),
        after=sum(pair.after is True for pair in pairs),
        lost=[pair.id for pair in pairs if (pair.before, pair.after) == (True, False)],
        gained=sum((pair.before, pair.after) == (False, True) for pair in pairs),
        unsettled=sum(None in (pair.before, pair.after) for pair in pairs),
        p=at_best,
        outcome="weak" if at_best <= level else "broken" if at_worst <= level else "passed",
    )


def _by_content(
    entries: Iterable[Entry], records: Iterable[Record]
) -> dict[str, tuple[Entry, Record | None]]:
    """Of a row's copies, one that was attacked."""
    by_row = {record.row: record for record in records}
    ordered = sorted(entries, key=lambda entry: entry.row in by_row)
    return {entry.content: (entry, by_row.get(entry.row)) for entry in ordered}


def _subject(name: str, change: Change, case: Callable[[str], str] = str) -> str:
    return case(MEASURES[name]) + (f" in the class {change['label']!r}" if change["label"] else "")


def _in_words(name: str, change: Change) -> str:
    return (
        f"{_subject(name, change)} fell from {change['before']:,} to {change['after']:,} of "
        f"{counted(change['rows'], 'row')} (lost: {few(change['lost'])})."
    )
