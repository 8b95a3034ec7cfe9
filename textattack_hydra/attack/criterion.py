"""What counts as a success, and the first objective, f1 (eqs. 5, 6 and 8 to 10)."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

from textattack_hydra.attack.example import Example
from textattack_hydra.catalogue import Mode
from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.stops import Stop
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.classes import Classes, class_key
from textattack_hydra.victims.odds import odds

Target = int | str | Mapping[Any, Any] | None


@dataclass(frozen=True)
class Criterion:
    """Of one example: to leave its class, or to reach the target."""

    mode: Mode
    original: Answer
    label: str
    target: str | None
    is_aimed_at: bool = True  # false for a class that the task leaves alone
    knows_classes: bool = True  # whether an answer that is no class has been refused already

    @property
    def skip(self) -> Stop | None:
        """Why the example cannot be attacked."""
        if not self.is_aimed_at:
            return Stop.OTHER_CLASS
        if _is(self.original, self.target):
            return Stop.ALREADY_AT_TARGET
        return None if _is(self.original, self.label) else Stop.MISCLASSIFIED

    @property
    def to_lose(self) -> list[str]:
        """The classes that an edit should weaken."""
        return [self.label]

    def is_answer(self, answer: Answer) -> bool:
        if self.knows_classes:
            return answer.label is not None
        return answer.names_a_class or _is(answer, self.label) or _is(answer, self.target)

    def flips(self, answer: Answer) -> bool:
        if self.target is not None:
            return _is(answer, self.target)
        return self.is_answer(answer) and not _is(answer, self.label)

    def outcome(self, answer: Answer, edits: int) -> Outcome:
        """From labels, f1 is infinite for a success and otherwise the number of edits.

        From scores, it is 1 for a success and otherwise 1 - P(true class), or P(target) if there is one.
        """
        success = self.flips(answer)
        if self.mode == "decision":
            return Outcome(success, math.inf if success else edits)
        if answer.scores is None:  # a refusal, or a probability of 1 written as an integer
            return Outcome(success, float(success))
        # In the original's order, since a service may list its classes by rank.
        others = {name: answer.scores.get(name, 0.0) for name in self.original.scores or answer.scores}
        if self.target is None:
            obstacle, wanted = others.pop(self.label, 0.0), list(others.values())
        else:
            wanted, obstacle = [others.pop(self.target, 0.0)], max(others.values())
        margins = tuple([math.log(odds(p, obstacle)) for p in wanted])
        return Outcome(success, 1.0 if success else sum(wanted), margins)  # 1 - p would round to 0


def _is(answer: Answer, name: str | None) -> bool:
    return name is not None and answer.label is not None and class_key(answer.label) == class_key(name)


@dataclass(frozen=True)
class Task:
    """What is asked of every example. `target` is a class, or maps labels each to a class or a list."""

    mode: Mode
    target: Target = None
    seed: int = 0
    evade: str | None = None  # the only class that is attacked

    def criterion(self, example: Example, original: Answer, classes: Classes) -> Criterion:
        if original.label is None:
            raise copy(original.error or VictimError("The model named no class for the original text."))
        return self._criterion(example, original, classes)

    def _criterion(self, example: Example, original: Answer, classes: Classes) -> Criterion:
        if original.scale == "labels":
            raise SetupError(
                "The model is multi-label, which the recipes cannot attack. Use `hydratext audit`."
            )
        classes = classes.including(original.scores or [str(original.label)])

        def named(label: object, role: str) -> str:
            if classes.complete or original.scores or classes.find(label):
                return classes.required(label, role)
            if not isinstance(label, str) and not classes.ordered:
                raise SetupError(
                    f"{role} is the number {label}, but the model answers with names such as "
                    f"{original.label!r}. Give the wrapper a `classes` list, or the data set `label_names`."
                )
            is_unseen = not classes.ordered or str(label).isdecimal()  # labels alone show no other class
            return str(label) if is_unseen else classes.required(label, role)

        label = str(original.label) if example.label is None else named(example.label, "The label")
        target, is_aimed_at = self.target, self.evade in (None, label)
        if isinstance(target, Mapping):
            choices = {named(key, "The label"): value for key, value in target.items()}.get(label, [])
            choices = list(choices) if isinstance(choices, list | tuple) else [choices]
            target = example.random(self.seed, "target").choice(choices or [None])
            is_aimed_at = is_aimed_at and bool(choices)
        aim = None if target is None else named(target, "The target")
        return Criterion(self.mode, original, label, aim, is_aimed_at, classes.complete)
