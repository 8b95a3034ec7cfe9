"""The one place where an example's queries are remembered, counted and limited."""

import math
import time
from collections.abc import Callable, Sequence

from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.inputs import Input
from textattack_hydra.victims.victim import Victim


class SearchOver(Exception):
    """Raised through a search to end it. Its text is the stop reason."""


class Gate:
    """A query is a distinct text that reached the victim, the original included, or a recheck of one."""

    def __init__(
        self,
        victim: Victim,
        budget: float = math.inf,
        time_limit: float = math.inf,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.victim, self.budget = victim, budget
        self.queries = 0
        self._clock, self._deadline = clock, clock() + time_limit
        # Keyed by hash: thousands of variants of a long text would take far more memory than the model.
        self._answers: dict[int, Answer] = {}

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
            raise SearchOver("budget spent")
        if fresh:
            self._spend(len(fresh))
            self._answers.update(zip(fresh, self.victim.ask(list(fresh.values())), strict=True))
        return [(self._answers[key], query) for key, query in taken]

    def recheck(self, text: Input) -> Answer:
        """Ask the exact model, even about a known text. Its answer replaces the remembered one."""
        self._spend(1)
        return self.remember(text, *self.victim.ask_exactly([text]))

    def remember(self, text: Input, answer: Answer) -> Answer:
        self._answers[hash(text)] = answer
        return answer

    def check_time(self) -> None:
        if self._clock() > self._deadline:
            raise SearchOver("timed out")

    def _spend(self, queries: int) -> None:
        if self.queries + queries > self.budget:
            raise SearchOver("budget spent")
        if self.queries:  # the original is always asked about
            self.check_time()
        self.queries += queries
