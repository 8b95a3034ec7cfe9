"""The checks before an attack, and the plan that follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.entrant import Entrant
from textattack_hydra.attack.label_sets import SetTask
from textattack_hydra.catalogue import Mode, default_attack, look_up, runnable
from textattack_hydra.defaults import OFF
from textattack_hydra.errors import SetupError
from textattack_hydra.messages import few
from textattack_hydra.networks.encoders import CosineSimilarity
from textattack_hydra.runs.checks.edits import edits_note, passages_of
from textattack_hydra.runs.checks.label_sets import LabelSets
from textattack_hydra.runs.checks.labels import Labels
from textattack_hydra.runs.checks.mistakes import Objections
from textattack_hydra.runs.checks.model import Model, read_model
from textattack_hydra.runs.checks.precision import Precision, choose_precision
from textattack_hydra.runs.checks.shortcuts import telling_rows
from textattack_hydra.runs.checks.watch import WATCHED_ROWS, Known
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.load import with_passages
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.validator.domain import Domain
from textattack_hydra.victims.answers import victim_input
from textattack_hydra.victims.thresholds import Thresholds
from textattack_hydra.victims.victim import Victim

RECHECKS_IF_UNSTEADY = 4


@dataclass(frozen=True)
class Plan:
    """The choices that every worker must share."""

    attacks: Mapping[str, Mode]
    labels: Labels
    target: Any
    evade: str | None
    thresholds: Thresholds | None
    rechecks: int
    steady: bool
    watched: dict[int, Known]  # by row
    takes_shortcuts: bool
    precision: Precision
    batch_size: int
    domain: Domain | None  # what the file says of its own words and classes, for the validator
    decisions: Decisions
    passages: dict[str, list[str]]  # to pad with, by their class

    @property
    def multi_label(self) -> bool:
        return isinstance(self.labels, LabelSets)

    def task(self, mode: Mode, seed: int) -> Task:
        return (SetTask if self.multi_label else Task)(mode, self.target, seed, self.evade)

    def prepare(self, victim: Victim) -> Victim:
        victim = victim if self.takes_shortcuts else victim.without_shortcuts()
        return replace(
            victim,
            classes=self.labels.classes,
            rechecks=self.rechecks,
            thresholds=self.thresholds,
            batch_size=self.batch_size,
        )


@dataclass(frozen=True)
class Checked:
    plan: Plan
    overridden: list[str]
    notes: list[str]


def check_setup(
    settings: Settings,
    sample: Sample,
    victim: Victim,
    source: SubstituteSource,
    decisions: Decisions,
    guests: Mapping[str, Entrant],
    kept_precision: str | None = None,
) -> Checked:
    objections = Objections(settings.trust_setup)
    model = read_model(settings, sample, victim, objections)
    modes = _modes(settings, model, guests)
    precision = choose_precision(settings, model.victim, model.answers, kept_precision)
    plan = _plan(settings, sample, model, decisions, modes, precision)
    aimed_at = [plan.evade] if plan.evade else list(plan.target) if isinstance(plan.target, Mapping) else []
    if aimed_at and sample.rows.columns.label:  # a row whose label is unknown may be one of them
        labels = plan.labels
        sample.narrow(
            lambda row: (name := labels.class_of(row.label)) is None or labels.is_among(name, aimed_at)
        )
    most = len(sample) * len(plan.attacks) * settings.budget
    notes = [
        f"The model gives {'scores' if model.gives_scores else 'labels only'}. Attacks: "
        + ", ".join(f"{name} ({mode}-based)" for name, mode in plan.attacks.items()),
        *model.notes,
        *filter(None, [precision.note]),
        *_label_notes(sample, model),
        edits_note(settings, sample, with_passages(source, plan.passages), objections),
        f"The attack can spend at most {min(most, settings.max_queries or most):,} queries on "
        f"{len(sample):,} rows; the checks have taken {victim.ledger.entries['checks']:,}.",
    ]
    if plan.rechecks:
        reason = "" if plan.steady else "The model does not always repeat its answers. "
        notes.append(f"{reason}A flip counts once it is confirmed by asking again ({plan.rechecks}x).")
    _try_similarity(settings, sample.probe[0].texts[-1])
    return Checked(plan, objections.overridden, notes)


def _modes(settings: Settings, model: Model, guests: Mapping[str, Entrant]) -> dict[str, Mode]:
    names = settings.attacks or [default_attack("score" if model.gives_scores else "decision")]
    modes = {name: (guests.get(name) or look_up(name)[0]).mode for name in names}
    if not model.gives_scores and (needing := [name for name in names if modes[name] == "score"]):
        raise SetupError(
            f"The model gives no scores, only labels, so {needing[0]} has nothing to follow. Use one of "
            f"{', '.join(runnable('decision'))}, or a search of your own with `is_decision_based = True`."
        )
    return modes


def _plan(
    settings: Settings,
    sample: Sample,
    model: Model,
    decisions: Decisions,
    attacks: dict[str, Mode],
    precision: Precision,
) -> Plan:
    victim, labels, answers, steady = model.victim, model.labels, model.answers, not model.way.differing
    rechecks = RECHECKS_IF_UNSTEADY * (not steady) if settings.rechecks is None else settings.rechecks
    watched = [row for row in telling_rows(answers) if row not in model.way.differing][:WATCHED_ROWS]
    return Plan(
        attacks,
        labels,
        labels.target(settings.target),
        None if settings.evade is None else labels.required(settings.evade, "--evade"),
        victim.thresholds,
        rechecks,
        steady,
        {row.number: Known(victim_input(row.texts), answers[row].brief()) for row in watched},
        victim.has_shortcuts,
        precision,
        victim.batch_size,
        None
        if settings.validator == OFF
        else Domain.of((r.texts[-1], labels.class_of(r.label)) for r in sample.rows),
        decisions,
        passages_of(settings, sample, labels),
    )


def _label_notes(sample: Sample, model: Model) -> list[str]:
    if not sample.rows.columns.label:
        return ["There are no labels, so the model's own predictions stand for them."]
    classes = {label: model.labels.class_of(label) for label in sorted(sample.labels)}
    judged = [row for row in sample.probe if row in model.answers and classes.get(row.label or "")]
    right = sum(model.labels.is_right(row.label, model.answers[row].label) for row in judged)
    notes = []
    renamed = [f"{label} = {name}" for label, name in classes.items() if name not in (None, label)]
    if renamed and not isinstance(model.labels, LabelSets):
        notes.append(f"Labels: {few(renamed)}.")
    if judged:
        notes.append(f"Clean accuracy: {right / len(judged):.0%} on the {len(judged)} rows checked.")
    if unknown := [repr(label) for label, name in classes.items() if name is None]:
        notes.append(f"Rows labelled {few(unknown)} will be bad rows. See --label-map and --classes.")
    return notes


def _try_similarity(settings: Settings, text: str) -> None:
    """It is needed only after a flip, so its failure would cost exactly the rows that break."""
    given = settings.similarity
    similarity = given if callable(given) else CosineSimilarity(str(given), settings.device)
    try:
        similarity(text, [text])
    except Exception as error:
        raise SetupError(f"The similarity cannot be measured: {type(error).__name__}: {error}") from error
