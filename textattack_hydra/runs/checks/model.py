"""What a model's answers to some of the rows show: how to ask it, its classes, and which label is which."""

from dataclasses import dataclass, replace
from itertools import chain

from textattack_hydra.errors import SetupError, UnknownClass
from textattack_hydra.messages import few
from textattack_hydra.runs.checks import mistakes
from textattack_hydra.runs.checks.labels import Labels, fitted_names, misfit
from textattack_hydra.runs.checks.shortcuts import Answers, Way, ask, faithful_way
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.answers import independent_scores
from textattack_hydra.victims.classes import Classes, class_key
from textattack_hydra.victims.victim import Victim

NO_LABEL = ("", "-1")


@dataclass(frozen=True)
class Model:
    victim: Victim  # asked in a way that was found faithful, and with all its classes
    labels: Labels
    answers: Answers  # of the rows that were given a class
    way: Way
    notes: list[str]

    @property
    def gives_scores(self) -> bool:
        return any(answer.is_graded for answer in self.answers.values())


def read_model(settings: Settings, sample: Sample, victim: Victim, objections: mistakes.Objections) -> Model:
    is_batched = not settings.is_hosted or bool(settings.remote.request_batch)
    way = faithful_way(replace(victim, purpose="checks"), sample.probe + sample.extra, is_batched)
    answers = _with_a_class(way.answers, sample, settings)
    objections.check("scores", independent_scores(answers.values()))
    objections.check("random", mistakes.random_answers(way, answers))
    looks_deaf = sample.rows.columns.pair or len({answer.label for answer in answers.values()}) == 1
    varied = mistakes.varied_answers(answers, way.victim) if looks_deaf else []
    objections.check("constant", mistakes.one_class(answers, varied))
    objections.check("pair", mistakes.ignored_pair(answers, varied))

    shown, notes = [*answers.values(), *varied], [way.note] if way.note else []
    is_open = not victim.classes.complete and not any(answer.scores for answer in shown)
    if is_open and not sample.rows.columns.label:  # only its answers to the other rows can show a rare class
        others = ask(way.victim, [row for row in sample if row not in way.answers])
        shown += [answer for answer in others.values() if answer.names_a_class]
    classes = victim.classes.including(chain(*(answer.scores or [str(answer.label)] for answer in shown)))
    named = _named(classes, answers, settings, sample)
    if named != classes:
        notes.append(
            f"The model's classes have no names. In its order, they are taken to be {few(named.names)}."
        )
    names = dict(zip(classes.names, named.names, strict=True))
    answers = {
        row: each.renamed(lambda name: names[classes.required(name, "")]) for row, each in answers.items()
    }

    is_closed = not is_open or named.ordered
    labels = Labels.of(
        named if is_closed else named.including(map(str, (settings.label_map or {}).values())),
        settings.label_map,
    )
    seen = [(row.label, str(answer.label)) for row, answer in answers.items() if row.label]
    objections.check("labels", misfit(labels, seen, were_named=settings.classes is not None))
    # Known by its labels alone, a class that the model neglects would otherwise pass for a typing mistake.
    neglected = [label for label in sample.labels if label not in NO_LABEL and labels.class_of(label) is None]
    every = labels.classes.adding(neglected) if is_open else labels.classes
    labels = replace(labels, classes=replace(every, complete=True))
    return Model(replace(way.victim, classes=labels.classes), labels, answers, way, notes)


def _with_a_class(replies: Answers, sample: Sample, settings: Settings) -> Answers:
    errors = [reply.error for reply in replies.values() if reply.error]
    if numbers := [error for error in errors if isinstance(error, UnknownClass) and error.label.isdecimal()]:
        raise SetupError(
            f"{numbers[0].explained} Name the classes as the model numbers them, and use --label-map."
        )
    given = {class_key(str(name)) for name in chain(sample.labels, (settings.label_map or {}).values())}
    answers = {
        row: reply
        for row, reply in replies.items()
        if reply.names_a_class or (reply.label and (settings.classes or class_key(reply.label) in given))
    }
    if not answers:
        worded = (f"It answered {reply.label!r:.200}." for reply in replies.values() if reply.label)
        reason = next(chain((error.explained for error in errors), worded), "It named no class.")
        raise SetupError(f"The model answered none of the {len(replies)} rows tried. {reason}")
    if sample.rows.columns.label and not any(row.label for row in answers):
        raise SetupError(f"The column {sample.rows.columns.label!r} is blank. Use --label-column none.")
    return answers


def _named(classes: Classes, answers: Answers, settings: Settings, sample: Sample) -> Classes:
    is_unnamed = not classes.complete and all(map(str.isdecimal, classes.names))
    if not is_unnamed or not sample.labels or settings.label_map or any(map(str.isdecimal, sample.labels)):
        return classes
    seen = [(row.label, classes.required(each.label, "")) for row, each in answers.items() if row.label]
    return fitted_names(classes, seen)
