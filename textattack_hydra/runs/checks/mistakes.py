"""Signs that a model would look robust, or weak, only because it was set up wrongly."""

from collections import Counter
from collections.abc import Collection
from itertools import islice

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.checks.shortcuts import Answers, Way
from textattack_hydra.victims.answers import Answer, victim_input
from textattack_hydra.victims.victim import Victim

ENOUGH_ROWS = 5
VARIED_ROWS = 20
LIKE_CHANCE = 0.6  # of the disagreement between two random draws of a class


class Objections:
    """Stops a run at the first objection that the user has not overridden by name."""

    def __init__(self, trusted: Collection[str]) -> None:
        self._trusted = trusted
        self.overridden: list[str] = []

    def check(self, name: str, objection: str | None) -> None:
        if objection and name not in self._trusted:
            raise SetupError(f"{objection} If the set-up is right as it is, add --trust-setup {name}.")
        self.overridden += [name] if objection else []


def random_answers(way: Way, answers: Answers) -> str | None:
    if not way.differing:
        return None
    repeats = zip(
        answers.values(), way.victim.ask_exactly([victim_input(r.texts) for r in answers]), strict=True
    )
    changed = sum(new.label not in (None, old.label) for old, new in repeats) / len(answers)
    by_chance = 1 - sum((n / len(answers)) ** 2 for n in Counter(a.label for a in answers.values()).values())
    if way.disagreement < LIKE_CHANCE * by_chance or changed <= LIKE_CHANCE * by_chance / 2:
        return None
    return (
        f"The model seems to answer at random: asked again, it gave another answer {way.disagreement:.0%} of "
        "the time. Switch off its sampling or dropout."
    )


def one_class(answers: Answers, varied: list[Answer]) -> str | None:
    first, labels = next(iter(answers.values())), {row.label.casefold() for row in answers if row.label}
    if any(answer.label != first.label for answer in answers.values()):
        return None
    if len(labels) <= 1 and (len(answers) < ENOUGH_ROWS or (labels and varied)):
        return None
    return (
        f"The model always answers one class, {first.label!r}, on the {len(answers)} rows tried, so it would "
        "look robust. Check that it gets the right text."
    )


def ignored_pair(answers: Answers, varied: list[Answer]) -> str | None:
    if len(next(iter(answers)).texts) == 1 or len(answers) < ENOUGH_ROWS or varied:
        return None
    return (
        "The model's answers do not depend on a pair's second text, which is the one that is edited, so it "
        "would look robust. Check --pair-column, and for a hosted model --pair-field."
    )


def varied_answers(answers: Answers, victim: Victim) -> list[Answer]:
    """The first answers that move when the edited text gives way to another row's, or to one of its words."""
    for row, other in zip(islice(answers, VARIED_ROWS), reversed(answers), strict=False):
        words = row.texts[-1].split()
        texts = [other.texts[-1], *words[:1], *words[-1:]]
        replies = victim.ask_exactly([victim_input([*row.texts[:-1], text]) for text in texts])
        if moved := [new for new in replies if new.names_a_class and not new.agrees(answers[row], 1e-5)]:
            return moved
    return []
