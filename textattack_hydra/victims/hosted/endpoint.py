"""A classifier behind a JSON endpoint."""

import json
import re
from collections.abc import Sequence
from typing import Any

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.hosted.options import DEFAULT_OPTIONS, RemoteOptions
from textattack_hydra.victims.hosted.service import Repeated, Send, Service, Unreadable
from textattack_hydra.victims.hosted.transport import ByStatus, Rejected, Transport
from textattack_hydra.victims.label_sets import LabelSet
from textattack_hydra.victims.replies import (
    ScoreHistory,
    UnknownShape,
    find_answer,
    follow,
    is_ranking,
    split_batch,
)
from textattack_hydra.victims.set_replies import find_label_set

# How Text Embeddings Inference, which reads ["a", "b"] as one pair, describes a batch when it refuses one.
_BATCH_OF_LISTS = re.escape("[[string], [string, string]")


class Endpoint:
    """Posts `{"text": ...}`, or `{"texts": [...]}` in batches, and finds the answer in the reply."""

    def __init__(
        self,
        url: str,
        options: RemoteOptions = DEFAULT_OPTIONS,
        repeated: Repeated | None = None,
        multi_label: bool = False,
    ) -> None:
        self.options, self.multi_label = options, multi_label
        self.classes = list(options.classes) or None
        self._transport = Transport(url, options)
        self._service = Service(self._transport, repeated)
        self._history = ScoreHistory()
        self._wants_lists: bool | None = None  # a list for each text of a batch; None until it shows
        plural = "s" if options.request_batch else ""
        self._fields = (options.request_field or f"text{plural}", options.pair_field or f"text_pair{plural}")

    def __repr__(self) -> str:
        return f"Endpoint({self._transport.address.public!r})"

    def __call__(self, inputs: Sequence[Input]) -> list[Any]:
        size = self.options.request_batch or 1
        batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        return self._history.read(self._service.answers(batches, self._ask))

    def _ask(self, batch: Sequence[Input], send: Send) -> list[Any]:
        as_lists = bool(self._wants_lists)
        try:
            reply = send(self._request(batch, as_lists), len(batch))
        except Rejected as refusal:
            if as_lists or not self.options.request_batch or not refusal.mentions(_BATCH_OF_LISTS):
                raise
            self._wants_lists = True
            return self._ask(batch, send)
        if len(batch) == 2 and not as_lists and is_ranking(reply):
            # Either each text's top class, or the classes of one pair. One text alone shows which.
            if self._wants_lists is None:
                self._wants_lists = is_ranking(send(self._request(batch[:1], as_lists), 1))
            if self._wants_lists:
                return self._ask(batch, send)
        return self._answers(reply, len(batch))

    def _columns(self, batch: Sequence[Input], as_lists: bool) -> list[list[Any]]:
        """For each field of the request, what it holds of each text."""
        rows = [[item] if isinstance(item, str) else list(item) for item in batch]
        if len(rows[0]) == 1:
            return [rows if as_lists else list(batch)]
        field, pair_field = self._fields
        if field == pair_field:
            return [rows]
        if as_lists:
            raise SetupError(f"This service reads a pair as a list in one field. Add --pair-field {field}.")
        return [list(column) for column in zip(*rows, strict=True)]

    def _request(self, batch: Sequence[Input], as_lists: bool) -> dict[str, Any]:
        options = self.options
        body = {name: value for name, value in options.further_fields().items() if value is not None}
        for field, texts in zip(self._fields, self._columns(batch, as_lists), strict=False):
            *parents, name = field.split(".")
            node = body
            for parent in parents:
                node = node.setdefault(parent, {}) if isinstance(node, dict) else node
            if not isinstance(node, dict) or name in node:
                raise SetupError(
                    f"The request's field {field!r} is set twice. Check --request-field, --pair-field and "
                    "--request-json."
                )
            node[name] = texts if options.request_batch else texts[0]
        return body

    def _answers(self, reply: Any, count: int) -> list[Any]:
        options = self.options
        if isinstance(reply, ByStatus):
            return [str(reply)]
        try:
            node = follow(reply, options.response_path.split(".")) if options.response_path else reply
            parts = split_batch(node, count) if options.request_batch else [node]
        except UnknownShape:
            raise self._unreadable(reply) from None
        return [self._answer(part, reply) for part in parts]

    def _answer(self, part: Any, reply: Any) -> Any:
        try:
            if self.multi_label and part is not None:
                answer: Any = find_label_set(part, Classes(self.options.classes))
            else:
                answer = find_answer(part, self.options.classes)
        except UnknownShape:
            return self._unreadable(reply)
        # An error text that echoes a secret must not go on to be recorded as a class name.
        names = answer if isinstance(answer, dict) else [answer] if isinstance(answer, str) else []
        names = answer.names if isinstance(answer, LabelSet) else names
        unknown = [name for name in names if name not in self.options.classes]
        return self._unreadable(reply) if self._transport.secrets.appear_in(json.dumps(unknown)) else answer

    def _unreadable(self, reply: Any) -> Unreadable:
        return Unreadable(
            "The reply holds no class or scores that can be read.",
            f"{self._transport.said(reply)} Say where the answer is with --response-path, and name the "
            "classes with --classes.",
        )
