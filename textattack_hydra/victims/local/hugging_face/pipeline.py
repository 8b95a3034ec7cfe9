"""transformers' text-classification pipelines, with their own settings."""

import math
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from textattack_hydra.victims.answers import Classifier, Decided, Input
from textattack_hydra.victims.local.hugging_face.lengths import hard_limit, tokenizer_limit
from textattack_hydra.victims.local.hugging_face.transformer import (
    TransformerClassifier,
    class_names,
    ignores_padding,
    probabilities,
)
from textattack_hydra.victims.local.outputs import is_multi_label, refuse_regression, regression_error

READING = ("__call__", "_sanitize_parameters", "preprocess")
ANSWERING = ("__call__", "_sanitize_parameters", "postprocess")
RUNNING = ("forward", "_forward", "get_iterator")


class PipelineClassifier:
    """Calls the pipeline itself. It adds only a request for every score, and a cut where it would raise."""

    def __init__(self, pipeline: Any) -> None:
        self.pipeline, self.model, self.tokenizer = pipeline, pipeline.model, pipeline.tokenizer
        self.classes = class_names(self.model.config)
        self.settings = dict(pipeline._preprocess_params)
        self.function = getattr(pipeline._postprocess_params.get("function_to_apply"), "value", None)
        self.is_stock = type(pipeline) is transformers.TextClassificationPipeline and _keeps(
            pipeline, (*READING, *ANSWERING, *RUNNING)
        )
        self._places = {label: place for place, label in sorted(self.model.config.id2label.items())}
        self._additions: dict[str, Any] = {}
        self._gives_logits = False
        self.multi_label = (self.function == "sigmoid" and self.model.config.num_labels > 1) or (
            self.function != "softmax" and is_multi_label(self.model)
        )
        if _keeps(pipeline, ANSWERING):
            if self.function is None:
                refuse_regression(self.model)
            if self.function == "none" and self.model.config.num_labels == 1:
                raise regression_error()
            self._additions["top_k"], self._gives_logits = None, self.function == "none"
        truncation, length = _truncation(self.settings, self.tokenizer)
        self.max_length = min(length, hard_limit(self.model))
        if self.max_length < length and _keeps(pipeline, READING):
            self._additions |= {"truncation": truncation or True, "max_length": self.max_length}

    def __call__(self, inputs: Sequence[Input]) -> Any:
        texts = [
            text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in inputs
        ]
        replies = [self._by_place(reply) for reply in self.pipeline(texts, **self._additions)]
        return probabilities(torch.tensor(replies), self.multi_label) if self._gives_logits else replies

    def _by_place(self, reply: Any) -> Any:
        """The model's own labels become places, as from a folder, so that `--classes` can name them."""
        ranking = reply if isinstance(reply, list) else [reply]
        if not all(
            isinstance(item, dict) and item.keys() <= {"label", "score"} and item.get("label") in self._places
            for item in ranking
        ):
            return reply
        scores = {item["label"]: item.get("score") for item in ranking}
        if scores.keys() == self._places.keys():
            return [scores[label] for label in self._places]
        return (
            Decided(self._places[ranking[0]["label"]])
            if len(ranking) == 1 and not self.multi_label
            else reply
        )


def from_pipeline(pipeline: Any, batch_size: int) -> Classifier:
    """Unwrapped, if every setting is one that `TransformerClassifier` honours."""
    original = PipelineClassifier(pipeline)
    model, tokenizer, settings = original.model, original.tokenizer, original.settings
    if (
        original.is_stock
        and settings.keys() <= {"truncation", "max_length", "padding"}
        and settings.get("truncation") in (None, False, True, "longest_first")
        and (settings.get("padding") != "max_length" or ignores_padding(model, tokenizer))
        and (original.function != "softmax" or model.config.num_labels > 1)
    ):
        return TransformerClassifier(model, tokenizer, batch_size, original.max_length, original)
    return original


def _keeps(pipeline: Any, methods: Sequence[str]) -> bool:
    """Whether neither a subclass nor an assignment has replaced any of these."""
    stock = transformers.TextClassificationPipeline
    return all(getattr(getattr(pipeline, name), "__func__", None) is getattr(stock, name) for name in methods)


def _truncation(settings: dict[str, Any], tokenizer: Any) -> tuple[Any, float]:
    """The strategy and the length, as a tokenizer reads these settings."""
    truncation, length = settings.get("truncation"), settings.get("max_length")
    if truncation is None and length and not settings.get("padding"):
        truncation = True
    if truncation in (None, False, "do_not_truncate"):
        return None, math.inf
    return truncation, length or tokenizer_limit(tokenizer)
