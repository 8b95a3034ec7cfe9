"""The count of every text that is sent to a model."""

import math

from textattack_hydra.errors import RunHalted


class Ledger:
    def __init__(self, allowance: float | None = None) -> None:
        self.allowance, self.spent = allowance or math.inf, 0

    def enter(self, queries: int) -> None:
        if self.spent + queries > self.allowance:
            raise RunHalted("The run has reached --max-queries. Raise it and run again to go on.")
        self.spent += queries
