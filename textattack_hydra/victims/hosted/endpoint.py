"""A classifier behind a JSON endpoint."""

import json
from collections.abc import Sequence
from typing import Any

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.hosted.options import DEFAULT_OPTIONS, RemoteOptions
from textattack_hydra.victims.hosted.transport import Transport
from textattack_hydra.victims.replies import UnknownShape, follow, split_batch, unwrap


class Endpoint:
    """Posts `{"text": ...}`, or `{"texts": [...]}` in batches, and finds the answer in the reply."""

    def __init__(self, url: str, options: RemoteOptions = DEFAULT_OPTIONS) -> None:
        self.options = options
        self.classes = list(options.classes) or None
        self._transport = Transport(url, options)

    def __repr__(self) -> str:
        return f"Endpoint({self._transport.address.public!r})"

    def __call__(self, inputs: Sequence[Input]) -> list[Any]:
        size = self.options.request_batch or 1
        batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        replies = self._transport.post_all([self._request(batch) for batch in batches])
        return [
            answer
            for batch, reply in zip(batches, replies, strict=True)
            for answer in self._answers(reply, len(batch))
        ]

    def _request(self, batch: Sequence[Input]) -> dict[str, Any]:
        options = self.options
        plural = "s" if options.request_batch else ""
        fields = (options.request_field or f"text{plural}", options.pair_field or f"text_pair{plural}")
        body = {name: value for name, value in options.further_fields().items() if value is not None}
        columns = zip(*((item,) if isinstance(item, str) else item for item in batch), strict=True)
        for field, texts in zip(fields, columns, strict=False):
            *parents, name = field.split(".")
            node = body
            for parent in parents:
                node = node.setdefault(parent, {}) if isinstance(node, dict) else node
            if not isinstance(node, dict) or name in node:
                raise SetupError(
                    f"The request's field {field!r} is set twice. Check --request-field, --pair-field and "
                    "--request-json."
                )
            node[name] = list(texts) if options.request_batch else texts[0]
        return body

    def _answers(self, reply: Any, count: int) -> list[Any]:
        options, transport = self.options, self._transport
        try:
            node = follow(reply, options.response_path.split(".")) if options.response_path else reply
            parts = split_batch(node, count) if options.request_batch else [node]
            answers = [unwrap(part, options.classes) for part in parts]
            # An error text that echoes a secret must not go on to be recorded as a class name.
            if not transport.secrets.appear_in(json.dumps(answers)):
                return answers
        except UnknownShape:
            pass
        raise VictimError(
            f"Expected a class or scores for {count} text(s) from {transport.address.public}, and got "
            f"{transport.quote(reply)}. Say where the answer is with --response-path, and name the classes "
            "with --classes."
        )
