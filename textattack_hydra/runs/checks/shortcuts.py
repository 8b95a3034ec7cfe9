"""Asking a model the fastest way that gives the answers of the model as the user gave it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice, zip_longest
from typing import NamedTuple

from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.sample import LONGEST_ROWS
from textattack_hydra.victims.answers import Answer, victim_input
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.victim import Victim

REPEATED_QUERIES = 100  # enough to notice a model that errs once in twenty 99 times in 100
ROWS_ALONE = 8
CHANCE_GAP = 0.05  # between two estimates of one rate of disagreement

Answers = dict[Row, Answer]


class Way(NamedTuple):
    victim: Victim
    note: str | None
    answers: Answers
    differing: frozenset[Row]  # the rows that were answered otherwise when they were asked about again
    disagreement: float  # the share of repeated answers that differed


def ask(victim: Victim, rows: Sequence[Row]) -> Answers:
    return dict(zip(rows, victim.ask_exactly([victim_input(row.texts) for row in rows]), strict=True))


def telling_rows(answers: Answers) -> list[Row]:
    """The answered rows: the longest first, and then one of each class in turn."""
    rows = [row for row, answer in answers.items() if answer.label is not None]
    by_class: dict[str | None, list[Row]] = {}
    for row in rows:
        by_class.setdefault(answers[row].label, []).append(row)
    longest = sorted(rows, key=lambda row: -row.characters)[:LONGEST_ROWS]
    return list(dict.fromkeys([*longest, *filter(None, chain(*zip_longest(*by_class.values())))]))


def faithful_way(victim: Victim, rows: Sequence[Row], is_batched: bool) -> Way:
    """If the model disagrees with itself whichever way it is asked, no shortcut is to blame."""
    tried = []
    for candidate, note in _candidates(victim, is_batched):
        tried.append(_try(candidate, note, rows))
        if not tried[-1].disagreement:
            break
    noise = tried[-1].disagreement
    return next(w for w in tried if w.disagreement <= 2 * noise + CHANCE_GAP * (noise > 0))


def _candidates(victim: Victim, is_batched: bool) -> Iterator[tuple[Victim, str | None]]:
    yield victim, None
    plain = victim.without_shortcuts()
    if victim.has_shortcuts:
        yield plain, "The faster way to run this model gave other answers, so it is run as you gave it."
    if is_batched and victim.batch_size > 1:
        note = "The model answers a batch otherwise than its texts alone, so it is asked about one at a time."
        yield replace(plain, batch_size=1), f"{note} Check that it keeps a batch's order."


def _try(victim: Victim, note: str | None, rows: Sequence[Row]) -> Way:
    answers = ask(victim, rows)
    telling = telling_rows(answers)
    few = telling[:ROWS_ALONE]
    alone = list(zip(few, victim.ask_alone([victim_input(row.texts) for row in few]), strict=True))
    again: list[tuple[Row, Answer]] = []
    if not isinstance(victim.classifier, TransformerClassifier):
        # In another order, and with no text twice in a call, in case the model answers duplicates once.
        repeats = list(islice(cycle(telling), REPEATED_QUERIES - len(few)))
        for start in range(0, len(repeats), max(1, len(telling))):
            again += ask(victim, repeats[start : start + len(telling)]).items()
    strictly = victim.has_shortcuts
    checks = [
        [(row, answer.agrees(answers[row], strictly=strictly)) for row, answer in pairs if answer.label]
        for pairs in (alone, again)
    ]
    differing = frozenset(row for row, agrees in chain(*checks) if not agrees)
    # Only the texts that were asked alone can show up a shortcut, so the others must not dilute them.
    counted = checks[0] if strictly and not all(agrees for _, agrees in checks[0]) else [*chain(*checks)]
    return Way(
        victim, note, answers, differing, sum(not agrees for _, agrees in counted) / max(1, len(counted))
    )
