"""Any classifier as one kind of TextAttack ModelWrapper."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE
from textattack_hydra.errors import OUT_OF_QUERIES, HydraError, RunHalted, VictimError
from textattack_hydra.inference import evaluating
from textattack_hydra.victims.answers import Answer, Classes, read_answers
from textattack_hydra.victims.inputs import Input
from textattack_hydra.victims.transformer import (
    TransformerClassifier,
    ignores_padding,
)

Classifier = Callable[[list[Input]], Any]
Ask = Callable[[list[Input]], list[Answer]]


class Victim(ModelWrapper):
    """Calls a classifier in batches, without dropout, and reads its replies.

    `rough` is a quicker, less exact copy of the classifier to search with. `rechecks` is how many more
    times the classifier itself must give a flip before it is believed.
    """

    def __init__(
        self,
        classifier: Classifier,
        classes: Sequence[object] | None = None,
        rough: Classifier | None = None,
        rechecks: int = 0,
    ) -> None:
        self.classifier = without_needless_padding(classifier)
        self.rough = rough
        self.rechecks = max(rechecks, 0 if rough is None else 1)
        self.model = getattr(classifier, "model", classifier)
        self.classes = Classes(getattr(self.classifier, "classes", None) if classes is None else classes)
        self.batch_size = DEFAULT_BATCH_SIZE
        self.asked = 0
        self.allowance = math.inf  # of texts, over all examples
        self.gives_scores = False  # true from the first answer that is more than a label

    def __call__(self, text_input_list: list[Input], **_: Any) -> Any:
        return self.classifier(text_input_list)

    def ask(self, inputs: list[Input]) -> list[Answer]:
        return self._answers(self.rough or self.classifier, inputs)

    def ask_exactly(self, inputs: list[Input]) -> list[Answer]:
        return self._answers(self.classifier, inputs)

    def ask_each(self, inputs: list[Input]) -> list[Answer | VictimError]:
        """Ask in batches, and where one fails, find the texts that are to blame."""
        try:
            return list(self.ask_exactly(inputs))
        except VictimError as error:
            half = len(inputs) // 2
            return self.ask_each(inputs[:half]) + self.ask_each(inputs[half:]) if half else [error]

    def through(self, share: Callable[[Ask], Ask]) -> "Victim":
        """The same victim, with its questions sent by way of a pool."""
        pooled = copy.copy(self)
        pooled.__dict__.update(ask=share(self.ask), ask_exactly=share(self.ask_exactly))
        return pooled

    def suggest_classes(self, names: Sequence[str] | None) -> None:
        """Take a data set's class names, if the model has none of its own."""
        if names and not self.classes.names:
            self.classes = Classes(names)

    def reach(self, texts: Sequence[str], field: int) -> int:
        """How many characters of a field can affect the answer."""
        reach = getattr(self.classifier, "reach", None)
        return reach(texts, field) if reach else len(texts[field])

    def _answers(self, classifier: Classifier, inputs: list[Input]) -> list[Answer]:
        step = self.batch_size
        if isinstance(classifier, TransformerClassifier):  # it sorts by length before it batches
            classifier.batch_size, step = step, max(len(inputs), 1)
        answers: list[Answer] = []
        with evaluating(self.model):
            for start in range(0, len(inputs), step):
                batch = inputs[start : start + step]
                answers += read_answers(self._reply(classifier, batch), len(batch), self.classes)
        self.gives_scores = self.gives_scores or any(answer.is_graded for answer in answers)
        return answers

    def _reply(self, classifier: Classifier, batch: list[Input]) -> Any:
        if self.asked + len(batch) > self.allowance:
            raise RunHalted(OUT_OF_QUERIES)
        self.asked += len(batch)
        try:
            return classifier(batch)
        except HydraError:
            raise
        except (Exception, SystemExit) as error:
            raise VictimError(f"The model raised {type(error).__name__}: {error}") from error


def without_needless_padding(classifier: Any) -> Any:
    """Subclasses, and models for which padding matters, keep TextAttack's own behaviour."""
    stock = type(classifier) is HuggingFaceModelWrapper
    if stock and ignores_padding(classifier.model, classifier.tokenizer):
        return TransformerClassifier(classifier.model, classifier.tokenizer)
    return classifier
