"""Noticing that a model is no longer the one that was checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

from textattack_hydra.attack.criterion import Criterion
from textattack_hydra.attack.label_sets import SetCriterion
from textattack_hydra.catalogue import Mode
from textattack_hydra.edits import FrontMember, spans_of
from textattack_hydra.errors import RunHalted
from textattack_hydra.store.records import Key, Record
from textattack_hydra.substitutes.words import apply_edits
from textattack_hydra.victims.answers import Answer, Input, victim_input
from textattack_hydra.victims.victim import Victim

WATCHED_ROWS, ROWS_A_LOOK = 32, 8
QUERIES_A_LOOK = 400
ASKINGS = 4  # that must all differ, since a steady service also has a stray answer now and then
UNSTEADY_SHARE = 0.25  # of the texts, on which an unsteady model may differ every time by chance
SCORE_TOLERANCE = 0.02


class ModelChanged(RunHalted):
    def __init__(self, message: str, doubted: Sequence[Key] = ()) -> None:
        super().__init__(message)
        self.doubted = doubted  # the records that may come from the changed model


@dataclass(frozen=True)
class Known:
    """A text, and what the model answered."""

    text: Input
    answer: Answer

    def fits(self, answer: Answer, steady: bool) -> bool:
        return answer.agrees(self.answer) if steady else answer.label == self.answer.label


@dataclass(frozen=True)
class _Replay:
    """An edited text of a record, and how near it came to a flip."""

    text: Input
    criterion: Criterion
    member: FrontMember

    def fits(self, answer: Answer, steady: bool) -> bool:
        outcome, score = self.criterion.outcome(answer, 0), self.member["score"]
        is_near = not steady or score is None or abs(outcome.f1 - score) < SCORE_TOLERANCE
        return outcome.success == self.member["success"] and is_near


def changed_among(victim: Victim, texts: Sequence[Known | _Replay], steady: bool) -> list[int]:
    """The places of the texts that the model now answers otherwise, if they are more than chance."""
    suspects, answered = list(range(len(texts))), set()
    for _ in range(ASKINGS):
        answers = dict(zip(suspects, victim.ask_exactly([texts[n].text for n in suspects]), strict=True))
        answered |= {n for n, answer in answers.items() if answer.label}
        suspects = [
            n for n, answer in answers.items() if not (answer.label and texts[n].fits(answer, steady))
        ]
    if answered:  # a few failures are no change, but silence is
        suspects = [n for n in suspects if n in answered]
    return suspects if len(suspects) > (0 if steady else UNSTEADY_SHARE * len(texts)) else []


def replays(records: Iterable[Record], multi_label: bool, evade: str | None) -> list[_Replay]:
    """Two models that agree on every original may still differ on the edits, which are what matters."""
    found = []
    for record in records:
        flip = record.edits or next((each["edits"] for each in record.doubtful), [])
        member = record.near_miss or (FrontMember(edits=flip, score=None, success=True) if flip else None)
        if member:
            mode: Mode = "decision" if member["score"] is None else "score"
            aim = mode, Answer(None), record.label or "", record.target
            criterion = SetCriterion(*aim, evade=evade) if multi_label else Criterion(*aim)
            edited = apply_edits(record.original, spans_of(member["edits"]))
            texts = [edited] if record.context is None else [record.context, edited]
            found.append(_Replay(victim_input(texts), criterion, member))
    return found


class Watch:
    """Asks about a few of the checked rows again as a run goes, and about all of them at its end."""

    def __init__(self, victim: Victim, rows: Sequence[Known], steady: bool) -> None:
        self._victim, self._rows, self._steady = replace(victim, purpose="checks"), rows, steady
        self._turns = cycle(range(len(rows)))
        self._finished: list[Key] = []
        self._vouched = [0] * len(rows)  # for each row, the records that were finished when it last agreed
        self._looked_at = victim.ledger.spent

    def note(self, records: Iterable[Record]) -> None:
        self._finished += [record.key for record in records]

    def look_if_due(self) -> None:
        if self._victim.ledger.spent - self._looked_at >= QUERIES_A_LOOK:
            self.look(ROWS_A_LOOK)

    def look(self, rows: int = WATCHED_ROWS) -> None:
        places = list(islice(self._turns, min(rows, len(self._rows))))
        if changed := changed_among(self._victim, [self._rows[n] for n in places], self._steady):
            doubted = self._finished[min(self._vouched[places[n]] for n in changed) :]
            raise ModelChanged(
                f"The model is not the one that was checked: it now answers {len(changed)} of {len(places)} "
                "rows otherwise, or not at all. The rows that were finished since it last agreed do not "
                "count. Once it is itself again, run the same command to go on.",
                doubted,
            )
        for place in places:
            self._vouched[place] = len(self._finished)
        self._looked_at = self._victim.ledger.spent
