"""Signs that a model would look robust only because it was set up wrongly."""

from collections import Counter
from itertools import islice

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.labels import Labels
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.answers import Answer, victim_input
from textattack_hydra.victims.victim import Victim

ENOUGH_ROWS = 5
VARIED_ROWS = 20
NO_LABEL = ("", "-1")


def raise_objection(settings: Settings, objection: str | None) -> None:
    if objection and not settings.trust_setup:
        raise SetupError(f"{objection} If the set-up is right as it is, add --trust-setup.")


def ignored_text(answers: dict[Row, Answer], victim: Victim) -> str | None:
    """Whether the model's answer does not depend on the text that is edited."""
    (row, first), *_ = answers.items()
    labels = {row.label.casefold() for row in answers if row.label}
    enough = len(answers) >= ENOUGH_ROWS
    if all(answer.label == first.label for answer in answers.values()) and (
        len(labels) > 1 or (enough and not (labels and _reads_the_text(answers, victim)))
    ):
        return (
            f"The model always answers one class, {first.label!r}, on the "
            f"{len(answers)} rows tried, so it would look robust. Check that it gets the right text."
        )
    if len(row.texts) > 1 and enough and not _reads_the_text(answers, victim):
        return (
            "The model's answers do not depend on a pair's second text, which is the one that is edited, so "
            "it would look robust. Check --pair-column, and for a hosted model --pair-field."
        )
    return None


def unanswered_label(answers: dict[Row, Answer], labels: Labels) -> str | None:
    """Known by its labels alone, a class that the model neglects would pass for a typing mistake."""
    if labels.classes.complete or any(answer.scores for answer in answers.values()):
        return None
    given = (row.label for row in answers if row.label is not None and row.label not in NO_LABEL)
    for label, rows in Counter(label for label in given if labels.class_of(label) is None).items():
        if rows >= ENOUGH_ROWS:
            return (
                f"The model never answered {label!r}, so the rows with that label would be left out. If it "
                "is one of the model's classes, name them all with --classes."
            )
    return None


def _reads_the_text(answers: dict[Row, Answer], victim: Victim) -> bool:
    """Whether any answer moves when the edited text gives way to another row's, or to one of its words."""
    rows = list(islice(answers, VARIED_ROWS))
    for row, other in zip(rows, reversed(answers), strict=False):
        words = row.texts[-1].split()
        texts = [other.texts[-1], *words[:1], *words[-1:]]
        replies = victim.ask_exactly([victim_input([*row.texts[:-1], text]) for text in texts])
        if any(not new.error and not new.agrees(answers[row], 1e-5) for new in replies):
            return True
    return False
