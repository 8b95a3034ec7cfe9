"""An attack's own seconds on a row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from textattack_hydra.attack.reader import Validation


class Stopwatch:
    """It stands still for work that the attacks share, which would fall on whichever needs it first."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._shared = clock, 0.0

    def __call__(self) -> float:
        return self._clock() - self._shared

    def apart(self, work: Callable[..., Any]) -> Callable[..., Any]:
        def uncharged(*arguments: Any) -> Any:
            began = self._clock()
            try:
                return work(*arguments)
            finally:
                self._shared += self._clock() - began

        return uncharged

    def apart_from(self, validation: Validation) -> Validation:
        parts = validation.rate, validation.screen, validation.last_word
        rate, screen, last_word = (part and self.apart(part) for part in parts)
        return replace(validation, rate=rate, screen=screen, last_word=last_word)
