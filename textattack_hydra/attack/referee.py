"""Judges the texts that a search proposes, and keeps the flips among them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.edits import Spans
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.answers import Answer, Input


class Trial(NamedTuple):
    outcome: Outcome
    answer: Answer
    queries: int  # spent when it arrived


def edit_cap(words: int, rate: float) -> int:
    """The most words that a success may change. One is always allowed."""
    return max(1, math.floor(words * rate + 1e-9))


class Referee:
    def __init__(self, example: Example, task: Task, gate: Gate, rate: float = 1.0) -> None:
        self.example, self.gate = example, gate
        self.words = len(find_words(example.text))
        self.cap = edit_cap(self.words, rate)
        answer = gate.original(example.input())
        self.criterion = task.criterion(example, answer, gate.victim.classes)
        self.original = self._trial(answer, 0, gate.queries)
        self.flips: dict[Spans, Trial] = {}
        self.smallest: Spans | None = None  # the first of the smallest flips, which may be over the cap
        self.progress: list[list[int]] = []
        self.unconfirmed = 0
        self._confirmed: set[int] = set()

    def judge(self, inputs: Sequence[Input], edits: Sequence[int]) -> Iterator[Trial]:
        """Yield each text's trial as it arrives. Raises SearchOver where the budget or the time ends."""
        done = 0
        while done < len(inputs):
            for answer, queries in self.gate.ask(inputs[done:]):
                if self.gate.victim.rechecks and self.criterion.flips(answer):
                    answer, queries = self._confirm(inputs[done], answer), self.gate.queries
                done += 1
                yield self._trial(answer, edits[done - 1], queries)

    def note_flip(self, spans: Spans, trial: Trial) -> None:
        """Offer a flip as an answer. A search that is cut short still returns the smallest."""
        self.flips.setdefault(spans, trial)
        if self.smallest is None or len(spans) < len(self.smallest):
            self.smallest = spans
            if len(spans) <= self.cap:
                self.progress.append([trial.queries, len(spans)])

    def success(self, preferred: Spans | None) -> Spans | None:
        """The search's own choice if that flips within the cap, and otherwise the smallest that does."""
        known = (spans for spans in (preferred, self.smallest) if spans is not None and spans in self.flips)
        return next((spans for spans in known if len(spans) <= self.cap), None)

    def _trial(self, answer: Answer, edits: int, queries: int) -> Trial:
        visible = answer if self.criterion.mode == "score" else Answer(answer.label)
        return Trial(self.criterion.outcome(answer, edits), visible, queries)

    def _confirm(self, text: Input, answer: Answer) -> Answer:
        """Ask again until the flips lead by `rechecks`. One stray answer does not sink a real flip."""
        needed, lead = self.gate.victim.rechecks, 0
        while hash(text) not in self._confirmed:
            answer = self.gate.recheck(text)
            lead += 1 if self.criterion.flips(answer) else -1
            if lead == needed:
                self._confirmed.add(hash(text))
            elif lead == -min(needed, 2):
                self.unconfirmed += 1
                break
        return answer
