"""The one place where an example's queries are remembered and limited."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import mode

from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.victims.answers import Answer, Input
from textattack_hydra.victims.victim import Victim

Ask = Callable[[list[Input]], list[Answer]]

ASKINGS = 3  # the most times that a text is sent for each answer that is needed of it


class Gate:
    """A query is a distinct text that reached the victim, the original included, or a recheck of one.

    `route` wraps each way of asking the victim, so that a run can pool the questions of many examples.
    """

    def __init__(
        self,
        victim: Victim,
        budget: float = math.inf,
        time_limit: float = math.inf,
        clock: Callable[[], float] = time.monotonic,
        route: Callable[[Ask], Ask] | None = None,
    ) -> None:
        self.victim, self.budget = victim, budget
        self.queries = 0
        self._clock, self._deadline, self._route = clock, clock() + time_limit, route
        # Keyed by hash: thousands of variants of a long text would take far more memory than the model.
        self._answers: dict[int, Answer] = {}

    def original(self, text: Input) -> Answer:
        """The exact model's answer, asked for until one class leads by `rechecks`."""
        if hash(text) not in self._answers:
            answers: list[Answer] = []
            needed = max(1, self.victim.rechecks)
            with suppress(SearchOver):
                while _lead(answers) < needed and len(answers) < ASKINGS * needed:
                    answers += self._send(self.victim.ask_exactly, [text])
            label = mode([answer.label for answer in answers if answer.label] or [None])
            self._answers[hash(text)] = next(answer for answer in answers if answer.label == label)
        return self._answers[hash(text)]

    def knows(self, text: Input) -> bool:
        return hash(text) in self._answers

    def ask(self, inputs: Sequence[Input]) -> list[tuple[Answer, int]]:
        """Answer as many of the first inputs as one batch and the limits allow, at least one.

        With each answer comes the number of queries spent when it arrived.
        """
        room = min(
            self.victim.batch_size, self.budget - self.queries - 1
        )  # the last is kept to confirm a flip
        fresh: dict[int, Input] = {}
        taken: list[tuple[int, int]] = []
        for text in inputs:
            key = hash(text)
            if key not in self._answers and key not in fresh:
                if len(fresh) >= room:
                    break
                fresh[key] = text
            taken.append((key, self.queries + len(fresh)))
        if inputs and not taken:
            raise SearchOver(Stop.BUDGET_SPENT)
        if fresh:
            self.check_time()
            self._send(self.victim.ask, list(fresh.values()))
        return [(self._answers[key], query) for key, query in taken]

    def ask_alone(self, text: Input) -> Answer:
        """Ask the model as the user gave it, even about a known text. That answer is then remembered."""
        return self._send(self.victim.ask_alone, [text])[0]

    def check_time(self) -> None:
        if self._clock() > self._deadline:
            raise SearchOver(Stop.TIMED_OUT)

    def _send(self, ask: Ask, texts: list[Input]) -> list[Answer]:
        if self.queries + len(texts) > self.budget:
            raise SearchOver(Stop.BUDGET_SPENT)
        self.queries += len(texts)
        answers = (self._route(ask) if self._route else ask)(texts)
        self._answers.update(zip(map(hash, texts), answers, strict=True))
        return answers


def _lead(answers: Sequence[Answer]) -> int:
    votes = Counter(answer.label for answer in answers if answer.label)
    first, second, *_ = *sorted(votes.values(), reverse=True), 0, 0
    return first - second
