"""What counts as a success against a multi-label model."""

import math
from dataclasses import dataclass

from textattack_hydra.attack.criterion import Criterion, Task
from textattack_hydra.attack.example import Example
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.stops import Stop
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.label_sets import members
from textattack_hydra.victims.odds import odds

SLOPE = 0.1  # of a score that lies on the wrong side of a half, where a model has thresholds of its own


@dataclass(frozen=True)
class SetCriterion(Criterion):
    """To change the set of labels in any way, or to lose the one to `evade`."""

    evade: str | None = None

    @property
    def skip(self) -> Stop | None:
        if self.evade is not None and self.evade not in members(self.label):
            return Stop.OTHER_CLASS
        return Stop.MISCLASSIFIED if self.flips(self.original) else None

    @property
    def to_lose(self) -> list[str]:
        return members(self.label) if self.evade is None else [self.evade]

    def flips(self, answer: Answer) -> bool:
        if answer.label is None:
            return False
        given = set(members(answer.label))
        return given != set(members(self.label)) if self.evade is None else self.evade not in given

    def outcome(self, answer: Answer, edits: int) -> Outcome:
        """Each label that matters is a way to flip. f1 is the probability of the nearest."""
        if self.mode == "decision" or answer.scores is None:
            return super().outcome(answer, edits)
        own, given = members(self.label), members(answer.label)
        margins = tuple(
            _log_odds(answer.scores[name], name in given) * (-1 if name in own else 1)
            for name in (answer.scores if self.evade is None else [self.evade])
        )
        success = self.flips(answer)
        return Outcome(success, 1.0 if success else 1 / (1 + math.exp(-max(margins))), margins)


def _log_odds(score: float, is_given: bool) -> float:
    """Positive just when the label is given, and rising with the score."""
    score = max(score, 0.5 + SLOPE * score) if is_given else min(score, 0.5 - SLOPE * (1 - score))
    return math.log(odds(score))


class SetTask(Task):
    def _criterion(self, example: Example, original: Answer, classes: Classes) -> Criterion:
        label = original.label if example.label is None else example.label
        return SetCriterion(self.mode, original, str(label), None, evade=self.evade)
