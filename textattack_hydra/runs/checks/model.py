"""What a model's answers to some of the rows show: how to ask it, its classes, and which label is which."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain

from textattack_hydra.errors import SetupError
from textattack_hydra.messages import few
from textattack_hydra.runs.checks import mistakes
from textattack_hydra.runs.checks.labels import Labels, fitted_names, guessed_names, misfit
from textattack_hydra.runs.checks.multi_label import check_answers, match_labels, refuse_sets_of_labels
from textattack_hydra.runs.checks.shortcuts import Answers, Way, ask, faithful_way
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.answers import Answer, independent_scores
from textattack_hydra.victims.classes import Classes, class_key
from textattack_hydra.victims.thresholds import LabelThresholds, Thresholds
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
    if victim.multi_label or any(answer.scale == "labels" for answer in way.answers.values()):
        return _read_multi_label(settings, sample, way, objections)
    answers = _with_a_class(way.answers, sample, settings, victim.classes.complete)
    objections.check("scores", independent_scores(answers.values()))
    refuse_sets_of_labels(sample, victim.classes)
    objections.check("random", mistakes.random_answers(way, answers))
    # A model with a threshold of its own need never give the other class its top score.
    by_top_score = settings.threshold is None
    looks_deaf = sample.rows.columns.pair or len({answer.label for answer in answers.values()}) == 1
    varied = mistakes.varied_answers(answers, way.victim) if looks_deaf else []
    objections.check("constant", mistakes.one_class(answers, varied) if by_top_score or not varied else None)
    objections.check("pair", mistakes.ignored_pair(answers, varied))

    shown, notes = [*answers.values(), *varied], [way.note] if way.note else []
    is_open = not victim.classes.complete and not any(answer.scores for answer in shown)
    if is_open and not sample.rows.columns.label:  # only its answers to the other rows can show a rare class
        others = ask(way.victim, [row for row in sample if row not in way.answers])
        shown += [answer for answer in others.values() if answer.names_a_class]
    classes = victim.classes.including(chain(*(answer.scores or [str(answer.label)] for answer in shown)))
    named = _named(classes, answers, settings, sample)
    if named != classes:
        notes.append(guessed_names(named))
    names = dict(zip(classes.names, named.names, strict=True))
    answers = {
        row: each.renamed(lambda name: names[classes.required(name, "")]) for row, each in answers.items()
    }

    if is_open and all(
        map(str.isdecimal, named.names)
    ):  # a number between two classes may be an error's code
        used = {str(answer.label) for answer in shown} | set(sample.labels)
        named = Classes(tuple(name for name in named.names if name in used or len(used) < 2))
    mapped = map(str, (settings.label_map or {}).values())
    labels = Labels.of(
        named.including(mapped) if is_open and not named.ordered else named, settings.label_map
    )
    seen = [(row.label, str(answer.label)) for row, answer in answers.items() if row.label]
    objections.check("labels", misfit(labels, seen, were_named=settings.classes is not None))
    # Known by its labels alone, a class that the model neglects would otherwise pass for a typing mistake.
    neglected = [label for label in sample.labels if label not in NO_LABEL and labels.class_of(label) is None]
    every = labels.classes.adding(neglected) if is_open else labels.classes
    labels = replace(labels, classes=replace(every, complete=True))
    model = Model(replace(way.victim, classes=labels.classes), labels, answers, way, notes)
    return model if settings.threshold is None else _at_thresholds(model, settings)


def _read_multi_label(settings: Settings, sample: Sample, way: Way, objections: mistakes.Objections) -> Model:
    answers = _with_a_class(way.answers, sample, settings, declared=True)
    objections.check("random", mistakes.random_answers(way, answers))
    labels, answers, notes = match_labels(settings, sample, way.victim.classes, answers, objections)
    flip = f"the loss of {labels.evade!r}" if labels.evade else "any change in a text's set of labels"
    notes = [*filter(None, [way.note]), f"It is multi-label. A flip is {flip}.", *notes]
    # From a model that gives scores, an empty reply is a failure and not an empty set.
    own = LabelThresholds({}) if any(answer.scores for answer in answers.values()) else None
    model = Model(replace(way.victim, classes=labels.classes, thresholds=own), labels, answers, way, notes)
    if settings.threshold is not None:
        model = _at_thresholds(model, settings, LabelThresholds)
    check_answers(model.victim, labels, model.answers, objections)
    return model


def _at_thresholds(model: Model, settings: Settings, kind: type[Thresholds] = Thresholds) -> Model:
    if not model.gives_scores:
        raise SetupError("--threshold needs scores, and the model gives only labels.")
    flagged = None if settings.evade is None else model.labels.required(settings.evade, "--evade")
    thresholds = kind.of(settings.threshold, model.labels.classes, flagged)
    answers = {row: thresholds.decide(answer) for row, answer in model.answers.items()}
    each = few(f"{name} from {value:g}" for name, value in thresholds.by_class.items())
    is_shared = len(thresholds.by_class) > 1 and not isinstance(settings.threshold, Mapping)
    note = f"Thresholds: {f'every class from {settings.threshold:g}' if is_shared else each}."
    return replace(
        model,
        victim=replace(model.victim, thresholds=thresholds),
        answers=answers,
        notes=[*model.notes, note],
    )


def _with_a_class(replies: Answers, sample: Sample, settings: Settings, declared: bool) -> Answers:
    errors = [reply.error for reply in replies.values() if reply.error]
    if mistake := next((error for error in errors if error.advice), None):
        raise SetupError(f"{mistake.explained} {mistake.advice}")
    given = {class_key(str(name)) for name in chain(sample.labels, (settings.label_map or {}).values())}
    times = Counter(reply.label for reply in replies.values() if reply.label)
    # Where the model answers with the file's labels, one odd answer is likelier a refusal than a class.
    least = 2 if len(given & set(map(class_key, times))) > 1 else 1

    def is_class(reply: Answer) -> bool:
        if reply.label is None or declared or reply.scores or class_key(reply.label) in given:
            return reply.label is not None
        return reply.names_a_class and times[reply.label] >= least

    answers = {row: reply for row, reply in replies.items() if is_class(reply)}
    doubted = [reply.label for row, reply in replies.items() if reply.label and row not in answers]
    if doubted and len({answer.label for answer in answers.values()}) < 2:
        raise SetupError(
            f"The model answered {doubted[0]!r:.200}, which reads as a failure. If it is a class, name "
            "all the classes with --classes."
        )
    if not answers:
        reason = errors[0].explained if errors else "It named no class."
        raise SetupError(f"The model answered none of the {len(replies)} rows tried. {reason}")
    if sample.rows.columns.label and not any(row.label for row in answers):
        raise SetupError(f"The column {sample.rows.columns.label!r} is blank. Use --label-column none.")
    return answers


def _named(classes: Classes, answers: Answers, settings: Settings, sample: Sample) -> Classes:
    is_unnamed = not classes.complete and all(map(str.isdecimal, classes.names))
    if not is_unnamed or not sample.labels or settings.label_map or any(map(str.isdecimal, sample.labels)):
        return classes
    seen = [(row.label, classes.required(each.label, "")) for row, each in answers.items() if row.label]
    return fitted_names(classes, seen, sample.labels)
