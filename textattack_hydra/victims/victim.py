"""Any classifier behind one interface: texts in, answers out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE
from textattack_hydra.errors import HydraError, VictimError
from textattack_hydra.networks.inference import evaluating
from textattack_hydra.victims.answers import Answer, Classifier, Input, read_answers
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.deadline import deadline
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.outputs import says_multi_label
from textattack_hydra.victims.near_ties import NearTies
from textattack_hydra.victims.thresholds import Thresholds


@dataclass(frozen=True)
class Victim:
    """Calls a classifier in batches, without dropout. A text that fails gets an answer without a class."""

    classifier: Classifier  # if it takes shortcuts, its `original` is the model as the user gave it
    classes: Classes = Classes()
    rough: Classifier | None = None  # a quicker, less exact copy to search with
    near_ties: NearTies = field(default_factory=NearTies)  # the copy's answers that do not stand
    rechecks: int = 0  # for a model that errs: how many more times it must give each flip
    thresholds: Thresholds | None = None
    multi_label: bool = (
        False  # whether to read every reply as a set of labels; some replies say so themselves
    )
    batch_size: int = DEFAULT_BATCH_SIZE
    seconds_a_batch: float | None = None  # after which the model is taken to hang
    ledger: Ledger = field(default_factory=Ledger)
    purpose: str = "attack"  # under which the ledger counts its queries

    @classmethod
    def of(cls, classifier: Classifier, classes: Sequence[object] | None = None, **parts: Any) -> Victim:
        """With the classifier's own class names, unless others are given."""
        names = getattr(classifier, "classes", None) if classes is None else classes
        parts["multi_label"] = parts.get("multi_label") or says_multi_label(classifier)
        return cls(classifier, Classes.declared(names), **parts)

    @property
    def original(self) -> Classifier:
        return (
            getattr(self.classifier, "original", self.classifier) if self.has_shortcuts else self.classifier
        )

    @property
    def has_shortcuts(self) -> bool:
        is_ours = type(self.classifier).__module__.startswith(f"{__package__}.")
        return is_ours and hasattr(self.classifier, "original")

    def without_shortcuts(self) -> Victim:
        return replace(self, classifier=self.original, rough=None)

    def with_rough(self, near_ties: NearTies) -> Victim:
        assert isinstance(self.classifier, TransformerClassifier)
        return replace(self, rough=self.classifier.in_bfloat16(), near_ties=near_ties)

    def ask(self, inputs: list[Input]) -> list[Answer]:
        """A near tie is the model's own to decide, so that the copy hides no flip."""
        answers = self._answers(self.rough or self.classifier, inputs, self.batch_size)
        rough = dict(enumerate(answers)) if self.rough else {}
        while close := [place for place, answer in rough.items() if self.near_ties.includes(answer)]:
            exact = replace(self, purpose="near ties").ask_exactly([inputs[place] for place in close])
            for place, answer in zip(close, exact, strict=True):
                self.near_ties.note(rough.pop(place), answer)
                answers[place] = answer
        return answers

    def ask_exactly(self, inputs: list[Input]) -> list[Answer]:
        return self._answers(self.classifier, inputs, self.batch_size)

    def ask_alone(self, inputs: list[Input]) -> list[Answer]:
        """Each text by itself, from the model as the user gave it."""
        return self._answers(self.original, inputs, 1)

    def reach(self, texts: Sequence[str], field: int) -> int:
        """How many characters of a field can affect the answer."""
        reach = getattr(self.classifier, "reach", None)
        return reach(texts, field) if reach else len(texts[field])

    def _answers(self, classifier: Classifier, inputs: list[Input], step: int) -> list[Answer]:
        if step > 1 and isinstance(classifier, TransformerClassifier):  # it sorts by length before it batches
            step = max(len(inputs), 1)
        with evaluating(getattr(classifier, "model", classifier)):
            batches = (inputs[start : start + step] for start in range(0, len(inputs), step))
            return [answer for batch in batches for answer in self._batch(classifier, batch)]

    def _batch(self, classifier: Classifier, batch: list[Input]) -> list[Answer]:
        """Where a whole call fails, halving it finds the texts that are to blame."""
        self.ledger.enter(len(batch), self.purpose)
        try:
            with deadline(
                self.seconds_a_batch and self.seconds_a_batch * math.ceil(len(batch) / self.batch_size)
            ):
                reply = _reply(classifier, batch)
            answers = read_answers(reply, len(batch), self.classes, self.multi_label)
            return list(map(self.thresholds.decide, answers)) if self.thresholds else answers
        except VictimError as error:
            if len(batch) < 2:
                return [Answer.failed(error)]
        # Only out here is the failed call's memory free again, which a full GPU needs.
        half = len(batch) // 2
        return self._batch(classifier, batch[:half]) + self._batch(classifier, batch[half:])


def _reply(classifier: Classifier, batch: list[Input]) -> Any:
    try:
        return classifier(batch)
    except HydraError:
        raise
    except (Exception, SystemExit) as error:
        raise VictimError(f"The model raised {type(error).__name__}.", detail=str(error)) from error
