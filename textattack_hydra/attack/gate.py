"""The one place where an example's queries are remembered and limited."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import mode

from textattack_hydra.errors import VictimError
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.victims.answers import Answer, Input
from textattack_hydra.victims.victim import Victim

Ask = Callable[[list[Input]], list[Answer]]

MOST_ASKINGS = 5  # about an original, for each recheck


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
            answers, needed = [self.recheck(text)], self.victim.rechecks
            with suppress(SearchOver):
                while _lead(answers) < needed and len(answers) < MOST_ASKINGS * needed:
                    answers.append(self.recheck(text))
            label = mode(answer.label for answer in answers)
            self._answers[hash(text)] = next(answer for answer in answers if answer.label == label)
        return self._answers[hash(text)]

    def ask(self, inputs: Sequence[Input]) -> list[tuple[Answer, int]]:
        """Answer as many of the first inputs as one batch and the limits allow, at least one.

        With each answer comes the number of queries spent when it arrived.
        """
        room = min(self.victim.batch_size, self.budget - self.queries)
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
            self._send(self.victim.ask, list(fresh.values()))
        return [(self._answers[key], query) for key, query in taken]

    def recheck(self, text: Input) -> Answer:
        """Ask the exact model, even about a known text. Its answer replaces the remembered one."""
        self._send(self.victim.ask_exactly, [text])
        return self._answers[hash(text)]

    def check_time(self) -> None:
        if self._clock() > self._deadline:
            raise SearchOver(Stop.TIMED_OUT)

    def _send(self, ask: Ask, texts: list[Input]) -> None:
        if self.queries + len(texts) > self.budget:
            raise SearchOver(Stop.BUDGET_SPENT)
        if self.queries:  # the original is always asked about
            self.check_time()
        self.queries += len(texts)
        for text, answer in zip(texts, (self._route(ask) if self._route else ask)(texts), strict=True):
            if answer.error:
                raise VictimError(answer.error)
            self._answers[hash(text)] = answer


def _lead(answers: Sequence[Answer]) -> int:
    first, second, *_ = *sorted(Counter(answer.label for answer in answers).values(), reverse=True), 0
    return first - second
