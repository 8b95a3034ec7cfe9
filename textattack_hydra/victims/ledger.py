"""The count of every text that is sent to a model."""

import math
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from textattack_hydra.errors import RunHalted


class Ledger:
    def __init__(self, allowance: float | None = None) -> None:
        self.allowance = allowance or math.inf
        self.entries: Counter[str] = Counter()  # by purpose
        self.save: Callable[[], None] | None = None  # called before the texts go out, so a kill loses none
        self._lock = threading.Lock()  # a hosted model's retries come from several threads

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process keeps a count of its own."""
        return Ledger, ()

    @property
    def spent(self) -> int:
        return self.entries.total()

    def enter(self, queries: int, purpose: str = "retries") -> None:
        with self._lock:
            if self.spent + queries > self.allowance:
                raise RunHalted("The run has reached --max-queries. Raise it and run again to go on.")
            self.entries[purpose] += queries
            if self.save:
                self.save()
