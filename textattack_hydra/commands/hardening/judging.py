"""What hardening did to the held-out rows: overall, by kind of edit and by class."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from textattack_hydra.catalogue import default_attack
from textattack_hydra.commands.hardening.rounds import Rounds
from textattack_hydra.commands.report import write_findings
from textattack_hydra.evaluation.metrics import INCONCLUSIVE, examples_of
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.statistics import Change, change_of_mean, change_of_share
from textattack_hydra.reporting.wording import caveats
from textattack_hydra.runs.accuracy import Accuracy
from textattack_hydra.runs.resuming import with_the_default_of_its_day
from textattack_hydra.runs.rows import Rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.stops import Stop
from textattack_hydra.store.folder import earlier_manifest
from textattack_hydra.store.run import Run, read_run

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

    def of_class(self, name: str) -> Side:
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
    runs: dict[str, Run] = {}
    for name, model in models.items():
        # Lessons about the first model would help the search on one side and mislead it on the other.
        own = replace(settings, model=model, data=rows.table.source, attacks=[attack], learn_from=None)
        sample = Sample(rows, own, left_out)
        # Overconfident scores give a search nothing to follow, which would pass for a gain without these.
        sample.earlier = {record.row: record for run in runs.values() for record in run.records}
        runs[name] = _attack(rounds, name, own, sample, attack, metrics)
    sides = [_side(opened[name], run, rows, left_out) for name, run in runs.items()]
    if hardened is None:  # the user has yet to train it
        sides.append(Side(*(frame.head(0) for frame in sides[0])))
    return {
        "runs": {name: run.folder.name for name, run in runs.items()},
        "replayed_faults": sum(record.replayed for run in runs.values() for record in run.records),
        "changes": _overall(sides, evade, metrics),
        "kinds": {kind: change_of_share(*(side.broken(kind) for side in sides)) for kind in settings.edits},
        "classes": {
            name: _rates([side.of_class(name) for side in sides])
            for name in sorted(set(sides[0].clean["label"]))
        },
    }


def _attack(
    rounds: Rounds, name: str, settings: Settings, sample: Sample, attack: str, metrics: MetricOptions
) -> Run:
    rounds.say(f"Attacking held-out rows, {name} hardening.")
    folder = rounds.out / name
    [attack] = with_the_default_of_its_day(settings, folder).attacks or [attack]
    if (earlier := earlier_manifest(folder)) and earlier.settings["attacks"] != [attack]:
        folder = rounds.out / f"{name}-{attack}".replace(":", "-")
    rounds.attack(settings, sample, folder)
    summary = write_findings(run := read_run(folder), metrics, settings.device)
    rounds.warnings += [f"{name.capitalize()}: {note}" for note in caveats(summary, attack)]
    return run


def _side(model: Accuracy, run: Run, rows: Rows, left_out: Collection[int]) -> Side:
    answers = model.answers(row for row in rows if row.number not in left_out)
    clean = pd.DataFrame(list(answers.values()), index=list(answers), columns=["label", "given"])
    examples = examples_of(run).set_index("row")
    examples["label"] = examples["label"].map(model.labels.decisive)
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
