"""What hardening did to the held-out rows: overall, by kind of edit and by class."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from textattack_hydra.catalogue import default_attack
from textattack_hydra.commands.hardening.rounds import Rounds
from textattack_hydra.commands.report import write_findings
from textattack_hydra.edits import SYNONYMS
from textattack_hydra.evaluation.metrics import INCONCLUSIVE, examples_of
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.statistics import Change, change_of_mean, change_of_share
from textattack_hydra.reporting.wording import caveats
from textattack_hydra.runs.accuracy import Accuracy
from textattack_hydra.runs.rows import Rows
from textattack_hydra.stops import Stop
from textattack_hydra.store.folder import earlier_manifest
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import Run, read_run
from textattack_hydra.victims.answers import victim_input

# A slower model's time-outs are no gain, and nor are its refusals, so those rows are left out.
LOST = [stop for stop in INCONCLUSIVE if stop != Stop.NO_SUBSTITUTES]


class Side(NamedTuple):
    """One model's results, by row."""

    clean: pd.DataFrame  # of every row: its label, and the class that it is given
    judged: pd.DataFrame  # of the attack's rows, with a column for each kind of edit

    def right(self) -> pd.Series:
        return self.clean["label"] == self.clean["given"]

    def flagged_wrongly(self, flagged: str) -> pd.Series:
        return self.clean["given"][self.clean["label"] != flagged] == flagged

    def broken(self, by: str = "success") -> pd.Series:
        return self.judged[by][self.judged["attacked"]].dropna().astype(bool)

    def of_class(self, name: str) -> "Side":
        return Side(*(rows[rows["label"] == name] for rows in self))


def judge(
    rounds: Rounds, rows: Rows, left_out: Collection[int], hardened: Any, metrics: MetricOptions
) -> dict[str, Any]:
    """Clean accuracy is cheap, so it is measured on every row, and not only on those attacked."""
    settings = rounds.settings
    models = {"before": settings.model} | ({} if hardened is None else {"after": hardened})
    opened = {name: rounds.open(model, rows) for name, model in models.items()}
    evade = settings.evade and opened["before"].labels.required(settings.evade, "--evade")
    have_scores = all(each.gives_scores for each in opened.values())
    # The same attack on both, or the change would not be the model's.
    [attack] = settings.attacks or [default_attack("score" if have_scores else "decision")]
    runs = {
        name: _attack(rounds, name, model, attack, rows, left_out, metrics) for name, model in models.items()
    }
    figures: dict[str, Any] = {"runs": {name: run.folder.name for name, run in runs.items()}}
    if hardened is not None:
        missed = _missed_faults(runs["before"], runs["after"], opened["after"])
        records = [missed.get(record.row, record) for record in runs["after"].records]
        runs["after"] = runs["after"]._replace(records=records)
        figures["replayed_faults"] = len(missed)
    sides = [_side(opened[name], run, rows, left_out) for name, run in runs.items()]
    if hardened is None:  # the user has yet to train it
        sides.append(Side(*(frame.head(0) for frame in sides[0])))
    return figures | {
        "changes": _overall(sides, evade, metrics),
        "kinds": {kind: change_of_share(*(side.broken(kind) for side in sides)) for kind in settings.edits},
        "classes": {
            name: _rates([side.of_class(name) for side in sides])
            for name in sorted(set(sides[0].clean["label"]))
        },
    }


def _attack(
    rounds: Rounds,
    name: str,
    model: Any,
    attack: str,
    rows: Rows,
    left_out: Collection[int],
    metrics: MetricOptions,
) -> Run:
    rounds.say(f"Attacking held-out rows, {name} hardening.")
    folder = rounds.out / name
    if (earlier := earlier_manifest(folder)) and earlier.settings["attacks"] != [attack]:
        folder = rounds.out / f"{name}-{attack}"
    settings = replace(rounds.settings, model=model, data=rows.table.source, attacks=[attack])
    rounds.attack(settings, rows, folder, left_out)
    summary = write_findings(run := read_run(folder), metrics, settings.device)
    rounds.warnings += [f"{name.capitalize()}: {note}" for note in caveats(summary, attack)]
    return run


def _missed_faults(before: Run, after: Run, hardened: Accuracy) -> dict[int, Record]:
    """The first model's faults that fool the second too, on rows where the fresh search found none.

    Overconfident scores give a search nothing to follow, and would otherwise pass for a gain.
    """
    unbroken = {record.row: record for record in after.records if record.status == "failure"}
    faults = [record for record in before.records if record.adversarial and record.row in unbroken]
    texts = [tuple(text for text in (each.context, each.adversarial) if text is not None) for each in faults]
    answers = hardened.victim.ask_exactly(list(map(victim_input, texts))) if faults else []
    missed = {}
    for fault, answer in zip(faults, answers, strict=True):
        if answer.label not in (None, fault.label) and fault.target in (None, answer.label):
            kinds = {edit.get("kind", SYNONYMS) for edit in fault.edits}
            by_kind = unbroken[fault.row].kinds | dict.fromkeys(kinds if len(kinds) == 1 else (), True)
            missed[fault.row] = msgspec.structs.replace(fault, kinds=by_kind)
    return missed


def _side(model: Accuracy, run: Run, rows: Rows, left_out: Collection[int]) -> Side:
    answers = model.answers(row for row in rows if row.number not in left_out)
    clean = pd.DataFrame(list(answers.values()), index=list(answers), columns=["label", "given"])
    examples = examples_of(run).set_index("row")
    for kind in run.manifest.settings["edits"]:
        # A kind with no edit to try broke nothing. Format 1 did not record kinds.
        examples[kind] = [record.kinds.get(kind, False) for record in run.records]
    if len(kinds := run.manifest.settings["edits"]) == 1:
        examples[kinds[0]] = examples["success"]
    is_judged = (examples["status"] != "error") & (examples["success"] | ~examples["stop_reason"].isin(LOST))
    return Side(clean, examples[is_judged & ~examples.index.isin(list(left_out))])


def _rates(sides: list[Side]) -> dict[str, Change]:
    return {
        "clean_accuracy": change_of_share(*(side.right() for side in sides)),
        "success_rate": change_of_share(*(side.broken() for side in sides)),
    }


def _overall(sides: list[Side], evade: str | None, metrics: MetricOptions) -> dict[str, Change]:
    changes = _rates(sides)
    if evade:
        changes["false_positives"] = change_of_share(*(side.flagged_wrongly(evade) for side in sides))
    judged = [side.judged for side in sides]
    means = ["words_changed", "modification_rate"]
    means += [name for name in ("similarity", "perplexity") if name in metrics.metrics]
    return changes | {
        "accuracy_under_attack": change_of_share(*(side["correct"] & ~side["success"] for side in judged)),
        **{name: change_of_mean(*(side[name] for side in judged)) for name in means},
    }
