"""What a multi-label model's answers show: its classes, and whether it and the file are set up right."""

from dataclasses import replace
from itertools import chain

from textattack_hydra.errors import SetupError
from textattack_hydra.messages import few
from textattack_hydra.runs.checks import mistakes
from textattack_hydra.runs.checks.label_sets import LabelSets, crossed_labels, is_borne_out, unknown_labels
from textattack_hydra.runs.checks.labels import guessed_names
from textattack_hydra.runs.checks.shortcuts import Answers
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.classes import Classes, class_key, reads_as_failure
from textattack_hydra.victims.label_sets import LABEL_SEPARATOR, joined, listed_names, members
from textattack_hydra.victims.victim import Victim

SUM_OF_A_SOFTMAX = 0.002  # how far from 1 it may be


def match_labels(
    settings: Settings, sample: Sample, declared: Classes, answers: Answers, objections: mistakes.Objections
) -> tuple[LabelSets, Answers, list[str]]:
    """The file's labels in the model's classes, the answers by those classes' names, and notes."""
    objections.check("scores", _one_class_a_text(answers))
    has_scores = any(answer.scores for answer in answers.values())
    if not declared.complete and not has_scores:  # an error's text would pass for a label
        known = set(map(class_key, _names_in_file(sample, declared)))
        answers = {
            row: answer
            for row, answer in answers.items()
            if not any(reads_as_failure(n) and class_key(n) not in known for n in members(answer.label))
        }
    classes = _classes(declared, answers)
    labels, notes = _labels(settings, sample, classes), []
    strange = sorted({name for cell in sample.labels for name in labels.unknown(cell)})
    is_unnamed = settings.classes is None and all(map(str.isdecimal, classes.names))
    if is_unnamed and not settings.label_map and not all(map(str.isdecimal, strange)):
        labels, answers = _guess_names(settings, sample, classes, answers)
        notes.append(guessed_names(labels.classes))
    else:
        answers = _renamed(answers, classes, classes)
    if sample.rows.label_columns and settings.label_column is None:
        others = [column for column in sample.rows.label_columns if labels.unknown(column)]
        if len(others) < len(sample.rows.label_columns):
            labels = labels.ignoring(others)
            notes += [f"Columns that are no class of the model are passed over: {few(others)}."] * bool(
                others
            )
    objections.check("labels", unknown_labels(labels, answers) or crossed_labels(labels, answers))
    if not declared.complete and not has_scores:  # the model may give these to other texts
        neglected = (name for cell in sample.labels for name in labels.unknown(cell))
        labels = replace(labels, classes=labels.classes.adding(neglected))
    evade = None if settings.evade is None else labels.required(settings.evade, "--evade")
    return replace(labels, evade=evade), answers, notes + _notes(sample, labels)


def check_answers(
    victim: Victim, labels: LabelSets, answers: Answers, objections: mistakes.Objections
) -> None:
    """At its thresholds, the part of the answer that is attacked must depend on the text."""
    decisive = {
        row._replace(label=labels.decisive(labels.class_of(row.label))): answer._replace(
            label=labels.decisive(answer.label)
        )
        for row, answer in answers.items()
    }
    looks_deaf = len(next(iter(answers)).texts) > 1 or len({a.label for a in decisive.values()}) == 1
    varied = mistakes.varied_answers(answers, victim) if looks_deaf else []
    constant = mistakes.one_class(decisive, varied)
    objections.check("constant", constant and f"{constant} Check --threshold too.")
    objections.check("pair", mistakes.ignored_pair(answers, varied))


def refuse_sets_of_labels(sample: Sample, classes: Classes) -> None:
    """For a model that is taken to give a text one class."""
    are_lists = bool(sample.labels) and all(
        label[:1] + label[-1:] == "[]" and classes.find(label) is None for label in sample.labels
    )
    if sample.rows.label_columns or are_lists:
        raise SetupError(
            f"The labels in {sample.rows.columns.label!r:.200} are sets. If the model gives a text several "
            "labels, add --multi-label. Otherwise give --label-column a column of single labels, or 'none'."
        )


def _one_class_a_text(answers: Answers) -> str | None:
    graded = {tuple((a.scores or {}).values()) for a in answers.values() if a.is_graded}
    if len(graded) < 2 or any(abs(sum(scores) - 1) > SUM_OF_A_SOFTMAX for scores in graded):
        return None
    return (
        "The model's scores always sum to one, so it gives a text one class. Leave out --multi-label, or "
        "apply a sigmoid in place of the softmax: for transformers, set the problem_type to "
        "multi_label_classification."
    )


def _classes(declared: Classes, answers: Answers) -> Classes:
    scored = [answer.scores for answer in answers.values() if answer.scores]
    if any(scores.keys() != scored[0].keys() for scores in scored):
        raise SetupError(
            "The model scores other labels from text to text. Let it return a score for every label, or only "
            "the names of the labels that apply; --response-path picks those from a hosted model's reply."
        )
    if declared.complete:
        classes = declared
    elif scored:
        classes = Classes(tuple(scored[0]), complete=True)
    else:
        given = sorted(set(chain(*(members(answer.label) for answer in answers.values()))))
        classes = replace(Classes().including(given), complete=True)
    if not classes.names:
        raise SetupError("The model gave no label to any row tried. Check that it gets the right text.")
    if odd := [name for name in classes.names if LABEL_SEPARATOR.strip() in name]:
        raise SetupError(f"A label's name cannot hold {LABEL_SEPARATOR.strip()!r}, as {odd[0]!r} does.")
    return classes


def _labels(settings: Settings, sample: Sample, classes: Classes) -> LabelSets:
    return LabelSets.of_file(classes, settings.label_map, sample.labels)


def _names_in_file(sample: Sample, classes: Classes) -> list[str]:
    listed = chain(*(listed_names(cell, classes) for cell in sample.labels))
    return list(Classes().adding(sample.rows.label_columns or listed).names)


def _guess_names(
    settings: Settings, sample: Sample, classes: Classes, answers: Answers
) -> tuple[LabelSets, Answers]:
    """A model is mostly trained on the columns in their order, or on lists in alphabetical order."""
    names = _names_in_file(sample, classes)
    for order in [names] * bool(sample.rows.label_columns) + [sorted(names)]:
        if len(order) == len(classes.names):
            named = Classes(tuple(order), complete=True)
            labels, renamed = _labels(settings, sample, named), _renamed(answers, classes, named)
            if is_borne_out(labels, renamed):
                return labels, renamed
    raise SetupError(
        f"The file has {len(names)} labels with names, the model's {len(classes.names)} have none, and the "
        "rows do not show which is which. Give the names in the model's order with --classes."
    )


def _renamed(answers: Answers, old: Classes, new: Classes) -> Answers:
    names = dict(zip(old.names, new.names, strict=True))
    return {
        row: answer._replace(
            label=joined([names[old.required(name, "")] for name in members(answer.label)], new.names),
            scores=answer.scores and {names[name]: answer.scores[name] for name in old.names},
        )
        for row, answer in answers.items()
    }


def _notes(sample: Sample, labels: LabelSets) -> list[str]:
    used = set(chain(*(members(labels.class_of(cell)) for cell in sample.labels)))
    unused = [name for name in labels.classes.names if name not in used]
    if not unused or not sample.labels or labels.evade:
        return []
    return [f"No row is labelled {few(unused)}, so a row that the model gives one of these is wrong already."]
