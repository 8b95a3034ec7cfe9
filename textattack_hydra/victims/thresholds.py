"""Deciding as the model's owner does: by a threshold on a class's score, and not by the top score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.classes import NONE, Classes
from textattack_hydra.victims.label_sets import joined, members
from textattack_hydra.victims.odds import TINY, odds

__all__ = ["NONE", "LabelThresholds", "Thresholds"]


@dataclass(frozen=True)
class Thresholds:
    """A class with a threshold is given once its score reaches that. Otherwise, the top one of the rest."""

    by_class: Mapping[str, float]

    @classmethod
    def of(cls, given: Any, classes: Classes, flagged: str | None) -> Thresholds:
        """One number is for the `flagged` class, or else for the second of two, or else for every class."""
        if isinstance(given, Mapping):
            return cls({classes.required(name, "--threshold"): float(value) for name, value in given.items()})
        if flagged is None and len(classes.names) == 2 and not classes.ordered:
            raise SetupError(
                f"Say which class the threshold is for, as in --threshold {classes.names[1]}={given}."
            )
        names = [flagged] if flagged else classes.names[1:] if len(classes.names) == 2 else classes.names
        return cls(dict.fromkeys(names, float(given)))

    def decide(self, answer: Answer) -> Answer:
        """Scores are shifted so that the decision has the top one, and a search climbs to the threshold."""
        if answer.scores is None:
            return answer if answer.label is None else Answer(None)
        if answer.label is None and len(set(answer.scores.values())) == 1:  # a fallback, more than a score
            return answer
        rest = {name: score + TINY for name, score in answer.scores.items() if name not in self.by_class} or {
            NONE: 1
        }
        top = max(rest, key=rest.__getitem__)
        weights = {name: score / rest[top] for name, score in rest.items()}
        scores = {name: answer.scores.get(name, 0.0) for name in self.by_class}
        weights |= {name: odds(score) / odds(self.by_class[name]) for name, score in scores.items()}
        reached = [name for name, score in scores.items() if score >= self.by_class[name]]
        total = sum(weights.values())
        shifted = {name: weight / total for name, weight in weights.items()}
        return Answer(max(reached, key=weights.__getitem__, default=top), shifted, scale=answer.scale)


class LabelThresholds(Thresholds):
    """Each label is given once its score reaches its threshold. One without any is left to the model."""

    @classmethod
    def of(cls, given: Any, classes: Classes, flagged: str | None) -> Thresholds:
        """One number is for every label."""
        each = given if isinstance(given, Mapping) else dict.fromkeys(classes.names, given)
        return super().of(each, classes, flagged)

    def decide(self, answer: Answer) -> Answer:
        """Scores are shifted so that each threshold lies at a half."""
        if answer.scores is None:
            return answer if answer.label is None else Answer(None)
        scores, given = dict(answer.scores), set(members(answer.label)) - self.by_class.keys()
        for name, threshold in self.by_class.items():
            given |= {name} if scores[name] >= threshold else set()
            scores[name] = odds(scores[name]) / (odds(scores[name]) + odds(threshold))
        return answer._replace(label=joined(given, scores), scores=scores)
