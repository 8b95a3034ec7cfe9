"""Judges the texts that a search proposes, and keeps the flips among them."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import ASKINGS, Gate
from textattack_hydra.attack.reader import Reader, Validation
from textattack_hydra.edits import Doubtful, Edit, FrontMember, Span, Spans, edits_of
from textattack_hydra.errors import VictimError
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.validator.cases import PASS_MARK
from textattack_hydra.victims.answers import Answer, Input

KEPT_DOUBTFUL = 3


class Trial(NamedTuple):
    outcome: Outcome
    answer: Answer
    queries: int  # spent when it arrived


def edit_cap(words: int, rate: float) -> int:
    """The most words that a success may change. One is always allowed."""
    return max(1, math.floor(words * rate + 1e-9))


class Referee:
    def __init__(
        self,
        example: Example,
        task: Task,
        gate: Gate,
        rate: float = 1.0,
        validation: Validation = Validation(),
    ) -> None:
        self.example, self.gate = example, gate
        self.words = len(find_words(example.text))
        self.cap = edit_cap(self.words, rate)
        answer = gate.original(example.input())
        self.criterion = task.criterion(example, answer, gate.victim.classes)
        self.original = self._trial(answer, 0, gate.queries)
        self.flips: dict[Spans, Trial] = {}  # in the order in which they were met, some over the cap
        self.near_miss: tuple[Spans, Outcome] | None = None  # the edited text that came closest
        self.reader = Reader(validation, example, self.criterion.label)
        self.kinds: dict[Span, str] = {}  # of the edits that the search may make
        self.doubtful: dict[Spans, Trial] = {}
        self.by_kind: dict[str, bool | None] = {}  # whether each kind alone breaks it; None if unsettled
        self.unconfirmed = 0
        self.unanswered: dict[int, VictimError | None] = {}  # by the hash of the text
        self.outcomes: dict[Spans, Outcome] = {}  # what forks have been told, for the searches after them
        self.is_fork = False
        self._confirmed: set[int] = set()
        self._upheld: set[Spans] = set()

    @property
    def smallest(self) -> Spans | None:
        return min(self.flips, key=len, default=None)

    @property
    def progress(self) -> list[list[int]]:
        """The queries spent, and the size, at each smaller flip within the cap."""
        steps: list[list[int]] = []
        for spans, trial in self.flips.items():
            if len(spans) < (steps[-1][1] if steps else self.cap + 1):
                steps.append([trial.queries, len(spans)])
        return steps

    @cached_property
    def reach(self) -> int:
        """How many characters of the text the model reads."""
        texts = self.example.texts
        return self.gate.victim.reach(texts, self.example.field % len(texts))

    def fork(self) -> Referee:
        """For a search of its own on the same example. It shares what is known, but not the flips."""
        other = copy(self)
        other.flips, other.doubtful, other.unanswered = {}, {}, {}
        other.near_miss, other.unconfirmed, other.is_fork = None, 0, True
        return other

    def absorb(self, fork: Referee, kind: str, choice: Spans | None, stop: Stop) -> None:
        if stop != Stop.NO_SUBSTITUTES:
            self.by_kind[kind] = bool(choice) if choice or stop.settles else None
        self.flips |= {
            spans: trial for spans, trial in fork.flips.items() if choice and len(spans) <= fork.cap
        }
        self.doubtful |= fork.doubtful
        self.unanswered |= fork.unanswered
        self.unconfirmed += fork.unconfirmed
        if fork.near_miss and self.is_nearer(fork.near_miss[1]):
            self.near_miss = fork.near_miss

    def judge(self, inputs: Sequence[Input], edits: Sequence[int], confirms: bool = False) -> Iterator[Trial]:
        """Yield each text's trial as it arrives. Raises SearchOver where the budget or the time ends."""
        done = 0
        while done < len(inputs):
            for answer, queries in self._ask(inputs[done:]):
                text = inputs[done]
                if (confirms or self.gate.victim.rechecks) and self.criterion.flips(answer):
                    answer, queries = self._confirm(text, answer), self.gate.queries
                if not self.criterion.is_answer(answer):
                    self.unanswered[hash(text)] = answer.error
                done += 1
                yield self._trial(answer, edits[done - 1], queries)

    def note(self, spans: Spans, trial: Trial) -> Outcome:
        """Take a judged text as a possible answer, and give its outcome as the search is to see it."""
        if self.is_fork and self.criterion.is_answer(trial.answer):
            self.outcomes[spans] = trial.outcome
        if not trial.outcome.success:
            if self.criterion.is_answer(trial.answer) and self.is_nearer(trial.outcome):
                self.near_miss = spans, trial.outcome
            return trial.outcome
        # Rating is costly, so a flip that cannot be the answer waits until it can.
        could_answer = len(spans) <= min(self.cap, len(self.smallest or spans))
        if spans in self.doubtful or (could_answer and not self._passes(spans, trial)):
            return trial.outcome._replace(success=False, f1=-1.0, refused=True)
        self.flips.setdefault(spans, trial)
        return trial.outcome

    def is_nearer(self, outcome: Outcome) -> bool:
        return self.near_miss is None or outcome.f1 > self.near_miss[1].f1

    def success(self, preferred: Spans | None) -> Spans | None:
        """The search's own choice if that flips within the cap, and otherwise the smallest that does."""
        known = (spans for spans in (preferred, self.smallest) if spans is not None and spans in self.flips)
        return next((spans for spans in known if len(spans) <= self.cap), None)

    def upholds(self, spans: Spans) -> bool:
        """Whether a reader accepts a flip, and it holds when its text is asked about alone.

        One that fails is forgotten.
        """
        trial = self.flips[spans]
        if self._passes(spans, trial):
            answer = self._confirm(self.example.input(spans), trial.answer)
            if self.criterion.flips(answer):
                trial = self.flips[spans] = self._trial(answer, len(spans), trial.queries)
                if approves := self.reader.approves(spans, self.kinds, answer.label):
                    self._upheld.add(spans)
                    return True
                self.doubtful[spans] = trial
                self.unconfirmed += approves is None
        del self.flips[spans]
        return False

    def keep_upheld(self) -> Spans | None:
        """For when no more can be checked."""
        self.flips = {spans: trial for spans, trial in self.flips.items() if spans in self._upheld}
        return self.smallest

    def chance(self, spans: Spans, trial: Trial) -> float | None:
        return self.reader.chance(spans, self.kinds, trial.answer.label)

    def edits(self, spans: Spans) -> list[Edit]:
        return edits_of(self.example.text, spans, self.kinds)

    def member(self, spans: Spans, outcome: Outcome) -> FrontMember:
        score = outcome.f1 if self.criterion.mode == "score" else None
        return FrontMember(edits=self.edits(spans), score=score, success=outcome.success)

    def best_doubtful(self) -> list[Doubtful]:
        found = [
            Doubtful(
                edits=self.edits(spans),
                label=trial.answer.label,
                validity=round(self.chance(spans, trial) or 0, 3),
            )
            for spans, trial in self.doubtful.items()
        ]
        return sorted(found, key=lambda flip: (len(flip["edits"]), -flip["validity"]))[:KEPT_DOUBTFUL]

    def _passes(self, spans: Spans, trial: Trial) -> bool:
        if (chance := self.chance(spans, trial)) is not None and chance < PASS_MARK:
            self.doubtful[spans] = trial
        return spans not in self.doubtful

    def _ask(self, inputs: Sequence[Input]) -> list[tuple[Answer, int]]:
        """With no flip to confirm, the query that was kept for one goes to a text alone: its own proof."""
        gate = self.gate
        if (
            gate.budget - gate.queries != 1
            or gate.victim.rechecks
            or self.success(None)
            or gate.knows(inputs[0])
        ):
            return gate.ask(inputs)
        gate.check_time()
        self._confirmed.add(hash(inputs[0]))
        return [(gate.ask_alone(inputs[0]), gate.queries)]

    def _trial(self, answer: Answer, edits: int, queries: int) -> Trial:
        visible = answer if self.criterion.mode == "score" else Answer(answer.label)
        return Trial(self.criterion.outcome(answer, edits), visible, queries)

    def _confirm(self, text: Input, answer: Answer) -> Answer:
        """Ask again until the flips lead by enough. A failed query or one stray answer sinks no real flip."""
        needed, lead, failures = max(1, self.gate.victim.rechecks), 0, 0
        while hash(text) not in self._confirmed:
            try:
                answer = self.gate.ask_alone(text)
            except SearchOver:
                self.unconfirmed += 1
                raise
            if self.criterion.is_answer(answer):
                lead += 1 if self.criterion.flips(answer) else -1
            else:
                failures += 1
            if lead == needed:
                self._confirmed.add(hash(text))
            elif lead == -min(needed, 2) or failures == ASKINGS * needed:
                self.unconfirmed += 1
                break
        return answer
