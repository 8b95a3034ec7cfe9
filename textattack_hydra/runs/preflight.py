"""What a run learns and checks before it attacks. A set-up mistake must not pass for robustness."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

from textattack_hydra.defaults import FEW_SUBSTITUTES
from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.runs.attacks import FAST, attack_kind
from textattack_hydra.runs.labels import Labels, match_labels, misfit
from textattack_hydra.runs.objections import deafness, raise_objection, unanswered_label
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.answers import Answer, same_answer
from textattack_hydra.victims.inputs import victim_input
from textattack_hydra.victims.transformer import TransformerClassifier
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
    gives_scores: bool


@dataclass(frozen=True)
class Preflight:
    plan: Plan
    answers: dict[Row, Answer]
    steady: bool
    notes: list[str]


def read_model(settings: Settings, sample: Sample, victim: Victim) -> tuple[dict[Row, Answer], Labels]:
    """Ask about a sample of the rows, and match their labels to the model's classes."""
    rows = sample.probe + sample.extra
    replies = victim.ask_each([victim_input(row.texts) for row in rows])
    pairs = zip(rows, replies, strict=True)
    answers = {row: reply for row, reply in pairs if isinstance(reply, Answer) and reply.label is not None}
    if not answers:
        reason = next(
            (str(reply) for reply in replies if isinstance(reply, VictimError)), "It named no class."
        )
        raise SetupError(f"The model answered none of the {len(rows)} rows tried. {reason}")
    predicted = {row: answer.label or 0 for row, answer in answers.items()}
    widest = max(len(answer.probabilities or ()) for answer in answers.values())
    count = max(len(victim.classes.names) or 2, widest, max(predicted.values()) + 1)
    seen = [(row.label, number) for row, number in predicted.items() if row.label]
    if sample.rows.columns.label and not seen:
        raise SetupError(f"The column {sample.rows.columns.label!r} is blank. Use --label-column none.")

    raise_objection(settings, deafness(answers, victim))
    labels = match_labels(victim.classes, count, settings.label_map, seen)
    raise_objection(settings, misfit(labels, seen) if seen else None)
    raise_objection(settings, unanswered_label(answers, labels, victim))
    return answers, labels


def preflight(settings: Settings, sample: Sample, victim: Victim, source: SubstituteSource) -> Preflight:
    answers, labels = read_model(settings, sample, victim)
    attacks = settings.attacks or [FAST["score" if victim.gives_scores else "decision"]]
    needing_scores = [name for name in attacks if attack_kind(name, settings.effort).mode == "score"]
    if needing_scores and not victim.gives_scores:
        raise SetupError(
            f"The model gives no scores, only labels, so {needing_scores[0]} has nothing to follow. Use "
            "hydratext-decision, hydratext-fast-decision, gade or texthacker."
        )
    steady = isinstance(victim.classifier, TransformerClassifier) or _repeats_itself(victim, answers)
    rechecks = settings.rechecks
    if rechecks is None:
        rechecks = RECHECKS_IF_HOSTED * settings.is_hosted if steady else RECHECKS_IF_UNSTEADY
    rechecks = max(rechecks, victim.rechecks)
    in_use = {
        answer.label if row.label is None else labels.number(row.label) for row, answer in answers.items()
    }
    target = labels.target(settings.target, {number for number in in_use if number is not None})

    most = len(sample) * len(attacks) * settings.budget
    notes = [
        f"The model gives {'scores' if victim.gives_scores else 'labels only'}. Attacks: "
        + ", ".join(f"{name} ({attack_kind(name, settings.effort).mode}-based)" for name in attacks),
        *_label_notes(sample, answers, labels),
        _substitutes_note(settings, sample, source),
        f"The run can spend at most {min(most, settings.max_queries or most):,} queries on {len(sample):,} "
        f"rows; these checks took {victim.asked:,} queries.",
    ]
    if rechecks:
        reason = "" if steady else "The model does not always repeat its answers. "
        notes.append(f"{reason}A flip counts once it is confirmed by asking again ({rechecks}x).")
    return Preflight(Plan(attacks, labels, target, rechecks, victim.gives_scores), answers, steady, notes)


def _repeats_itself(victim: Victim, answers: dict[Row, Answer]) -> bool:
    """No call holds a text twice, in case the model answers a batch's duplicates once."""
    rows = list(islice(cycle(answers), REPEATED_QUERIES))
    for start in range(0, len(rows), len(answers)):
        batch = rows[start : start + len(answers)]
        for row, again in zip(batch, victim.ask_each([victim_input(r.texts) for r in batch]), strict=True):
            if isinstance(again, Answer) and not same_answer(again, answers[row]):
                return False
    return True


def _label_notes(sample: Sample, answers: dict[Row, Answer], labels: Labels) -> list[str]:
    if not sample.rows.columns.label:
        return ["There are no labels, so the model's own predictions stand for them."]
    numbers = {row.label or "": labels.number(row.label or "") for row in answers}
    judged = [row for row in sample.probe if row in answers and numbers[row.label or ""] is not None]
    right = sum(answers[row].label == numbers[row.label or ""] for row in judged)
    known = {label: number for label, number in numbers.items() if number is not None}
    place = " (class {})" if labels.classes.ordered else ""
    places = [f"{label} = {labels.classes.name(n)}{place.format(n)}" for label, n in sorted(known.items())]
    notes = [f"Labels: {', '.join(places[:20])}{', ...' if len(places) > 20 else ''}."]
    if judged:
        notes.append(f"Clean accuracy: {right / len(judged):.0%} on the {len(judged)} rows checked.")
    if unknown := sorted(numbers.keys() - known.keys()):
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
