"""Any classifier behind one interface: texts in, answers out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE
from textattack_hydra.errors import HydraError, VictimError
from textattack_hydra.networks.inference import evaluating
from textattack_hydra.victims.answers import Answer, Classifier, Input, read_answers
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.transformer import TransformerClassifier


@dataclass(frozen=True)
class Victim:
    """Calls a classifier in batches, without dropout, and reads its replies."""

    classifier: Classifier
    classes: Classes = Classes()
    rough: Classifier | None = None  # a quicker, less exact copy to search with
    rechecks: int = 0  # how many more times the classifier itself must give a flip before it is believed
    batch_size: int = DEFAULT_BATCH_SIZE
    ledger: Ledger = field(default_factory=Ledger)

    @classmethod
    def of(cls, classifier: Classifier, classes: Sequence[object] | None = None, **parts: Any) -> "Victim":
        """With the classifier's own class names, unless others are given."""
        names = getattr(classifier, "classes", None) if classes is None else classes
        return cls(classifier, Classes.declared(names), **parts)

    def ask(self, inputs: list[Input]) -> list[Answer]:
        return self._answers(self.rough or self.classifier, inputs)

    def ask_exactly(self, inputs: list[Input]) -> list[Answer]:
        return self._answers(self.classifier, inputs)

    def reach(self, texts: Sequence[str], field: int) -> int:
        """How many characters of a field can affect the answer."""
        reach = getattr(self.classifier, "reach", None)
        return reach(texts, field) if reach else len(texts[field])

    def _answers(self, classifier: Classifier, inputs: list[Input]) -> list[Answer]:
        # A transformer sorts by length before it makes its own batches.
        step = max(len(inputs), 1) if isinstance(classifier, TransformerClassifier) else self.batch_size
        with evaluating(getattr(classifier, "model", classifier)):
            batches = (inputs[start : start + step] for start in range(0, len(inputs), step))
            return [answer for batch in batches for answer in self._batch(classifier, batch)]

    def _batch(self, classifier: Classifier, batch: list[Input]) -> list[Answer]:
        """Where a call fails, halving it finds the texts that are to blame."""
        self.ledger.enter(len(batch))
        try:
            return read_answers(_reply(classifier, batch), len(batch), self.classes)
        except VictimError as error:
            if half := len(batch) // 2:
                return self._batch(classifier, batch[:half]) + self._batch(classifier, batch[half:])
            return [Answer(None, error=str(error))]


def _reply(classifier: Classifier, batch: list[Input]) -> Any:
    try:
        return classifier(batch)
    except HydraError:
        raise
    except (Exception, SystemExit) as error:
        raise VictimError(f"The model raised {type(error).__name__}: {error}") from error
