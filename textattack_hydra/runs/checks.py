"""What a run learns and checks before it attacks. A set-up mistake must not pass for robustness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice
from typing import Any

from textattack_hydra.catalogue import default_attack, look_up, runnable
from textattack_hydra.defaults import FEW_SUBSTITUTES
from textattack_hydra.errors import SetupError
from textattack_hydra.runs.labels import Labels, match_labels, misfit
from textattack_hydra.runs.mistakes import ignored_text, raise_objection, unanswered_label
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.answers import Answer, victim_input
from textattack_hydra.victims.local.transformer import TransformerClassifier
from textattack_hydra.victims.victim import Victim

REPEATED_QUERIES = 100  # enough to notice a model that errs once in twenty 99 times in 100
RECHECKS_IF_HOSTED = 2
RECHECKS_IF_UNSTEADY = 4
SUBSTITUTE_ROWS = 20


@dataclass(frozen=True)
class Plan:
    """The choices that every worker must share."""

    attacks: Sequence[str]
    labels: Labels
    target: Any
    rechecks: int

    def prepare(self, victim: Victim) -> Victim:
        return replace(victim, classes=self.labels.classes, rechecks=self.rechecks)


@dataclass(frozen=True)
class Checked:
    plan: Plan
    answers: dict[Row, Answer]
    steady: bool
    notes: list[str]


def read_model(settings: Settings, sample: Sample, victim: Victim) -> tuple[dict[Row, Answer], Labels]:
    """Ask about a sample of the rows, and match their labels to the model's classes."""
    rows = sample.probe + sample.extra
    replies = victim.ask_exactly([victim_input(row.texts) for row in rows])
    answers = {row: reply for row, reply in zip(rows, replies, strict=True) if reply.label is not None}
    if not answers:
        reason = next((reply.error for reply in replies if reply.error), "It named no class.")
        raise SetupError(f"The model answered none of the {len(rows)} rows tried. {reason}")
    classes = victim.classes.including(
        chain(*(each.scores or [str(each.label)] for each in answers.values()))
    )
    seen = [
        (row.label, classes.required(each.label, "The answer")) for row, each in answers.items() if row.label
    ]
    if sample.rows.columns.label and not seen:
        raise SetupError(f"The column {sample.rows.columns.label!r} is blank. Use --label-column none.")

    raise_objection(settings, ignored_text(answers, victim))
    labels = match_labels(classes, settings.label_map, seen)
    names = dict(zip(classes.names, labels.classes.names, strict=True))
    answers = {
        row: answer.renamed(lambda name: names[classes.required(name, "The answer")])
        for row, answer in answers.items()
    }
    raise_objection(
        settings, misfit(labels, [(label, names[name]) for label, name in seen]) if seen else None
    )
    raise_objection(settings, unanswered_label(answers, labels))
    return answers, labels


def check_setup(settings: Settings, sample: Sample, victim: Victim, source: SubstituteSource) -> Checked:
    answers, labels = read_model(settings, sample, victim)
    victim, gives_scores = replace(victim, classes=labels.classes), any(a.is_graded for a in answers.values())
    attacks = settings.attacks or [default_attack("score" if gives_scores else "decision")]
    needing_scores = [name for name in attacks if look_up(name)[0].mode == "score"]
    if needing_scores and not gives_scores:
        raise SetupError(
            f"The model gives no scores, only labels, so {needing_scores[0]} has nothing to follow. Use "
            f"one of {', '.join(runnable('decision'))}."
        )
    steady = isinstance(victim.classifier, TransformerClassifier) or _repeats_itself(victim, answers)
    rechecks = settings.rechecks
    if rechecks is None:
        rechecks = RECHECKS_IF_HOSTED * settings.is_hosted if steady else RECHECKS_IF_UNSTEADY
    rechecks = max(rechecks, int(victim.rough is not None))
    in_use = {
        labels.class_of(answer.label if row.label is None else row.label) for row, answer in answers.items()
    }
    target = labels.target(settings.target, set(filter(None, in_use)))

    most = len(sample) * len(attacks) * settings.budget
    notes = [
        f"The model gives {'scores' if gives_scores else 'labels only'}. Attacks: "
        + ", ".join(f"{name} ({look_up(name)[0].mode}-based)" for name in attacks),
        *_label_notes(sample, answers, labels),
        _substitutes_note(settings, sample, source),
        f"The run can spend at most {min(most, settings.max_queries or most):,} queries on {len(sample):,} "
        f"rows; these checks took {victim.ledger.spent:,} queries.",
    ]
    if rechecks:
        reason = "" if steady else "The model does not always repeat its answers. "
        notes.append(f"{reason}A flip counts once it is confirmed by asking again ({rechecks}x).")
    return Checked(Plan(attacks, labels, target, rechecks), answers, steady, notes)


def _repeats_itself(victim: Victim, answers: dict[Row, Answer]) -> bool:
    """No call holds a text twice, in case the model answers a batch's duplicates once."""
    rows = list(islice(cycle(answers), REPEATED_QUERIES))
    for start in range(0, len(rows), len(answers)):
        batch = rows[start : start + len(answers)]
        for row, again in zip(batch, victim.ask_exactly([victim_input(r.texts) for r in batch]), strict=True):
            if not again.error and not again.agrees(answers[row]):
                return False
    return True


def _label_notes(sample: Sample, answers: dict[Row, Answer], labels: Labels) -> list[str]:
    if not sample.rows.columns.label:
        return ["There are no labels, so the model's own predictions stand for them."]
    classes = {row.label or "": labels.class_of(row.label) for row in answers}
    judged = [row for row in sample.probe if row in answers and classes[row.label or ""] is not None]
    right = sum(answers[row].label == classes[row.label or ""] for row in judged)
    known = {label: name for label, name in classes.items() if name is not None}
    place = " (class {})" if labels.classes.ordered else ""
    places = [
        f"{label} = {name}{place.format(labels.classes.names.index(name))}"
        for label, name in sorted(known.items())
    ]
    notes = [f"Labels: {', '.join(places[:20])}{', ...' if len(places) > 20 else ''}."]
    if judged:
        notes.append(f"Clean accuracy: {right / len(judged):.0%} on the {len(judged)} rows checked.")
    if unknown := sorted(classes.keys() - known.keys()):
        notes.append(f"Rows labelled {unknown[:20]} will be bad rows. See --label-map and --classes.")
    return notes


def _substitutes_note(settings: Settings, sample: Sample, source: SubstituteSource) -> str:
    texts = [row.texts[-1] for row in sample.probe]
    few = texts[:SUBSTITUTE_ROWS]
    share = sum(len(source.slots(text)) for text in few) / max(1, sum(len(find_words(text)) for text in few))
    described = settings.describe()
    note = f"{share:.0%} of the words have substitutes ({described['substitutes']})"
    built_in = described["substitutes"] in ("wordnet", "contextual", "sememe", "embedding")
    if (built_in and share < FEW_SUBSTITUTES) or not any(source.slots(text) for text in texts):
        raise_objection(
            settings,
            f"Few words have substitutes, so the model would look robust: only {note}. Check the text "
            "column and --protect; for a language other than English, give a JSON table as --substitutes.",
        )
    return f"{note}. Similarity: {described['similarity']}."
