"""A language model as a classifier, behind an OpenAI-compatible API."""

import logging
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.hosted.chat_answers import ClassReader
from textattack_hydra.victims.hosted.options import RemoteOptions, public_url
from textattack_hydra.victims.hosted.transport import Rejected, Transport

_INSTRUCTION = "Answer with exactly one of these classes and nothing else: {classes}."
TEXT_PROMPT = "Classify this text.\n\nText: {text}\n\n" + _INSTRUCTION
PAIR_PROMPT = "Classify this pair of texts.\n\nFirst: {text}\nSecond: {pair}\n\n" + _INSTRUCTION

_PLACEHOLDER = re.compile(r"\{(text|pair|classes)\}")
_ROUTE = "/chat/completions"

logger = logging.getLogger(__name__)


class ChatClassifier:
    """Answers with scores by class where the API gives log-probabilities, else with the class; or None."""

    def __init__(self, url: str, options: RemoteOptions) -> None:
        if not options.chat_model:
            raise SetupError("Name the language model with --chat-model.")
        if options.prompt is not None and "{text}" not in options.prompt:
            raise SetupError("--prompt must contain {text}, or the model never sees the text.")
        self.options = options
        self.classes: list[str] | None = list(options.classes)
        self._reader = ClassReader(options.classes)
        self._transport = Transport(_completions_url(url), options)
        self._asks_for_scores = True

    def __repr__(self) -> str:
        return f"ChatClassifier({self._transport.address.public!r}, {self.options.chat_model!r})"

    def __call__(self, inputs: Sequence[Input]) -> list[dict[str, float] | str | None]:
        prompts = [self._prompt(item) for item in inputs]
        try:
            replies = self._ask(prompts, with_scores=self._asks_for_scores)
        except Rejected as refusal:
            if not self._asks_for_scores or not re.search("log.?prob", str(refusal), re.IGNORECASE):
                raise
            replies = self._ask(prompts, with_scores=False)
            self._asks_for_scores = False
            logger.warning("Only labels are used, as log-probabilities were refused. %s", refusal)
        return [self._answer(reply) for reply in replies]

    def _prompt(self, item: Input) -> str:
        texts = (item,) if isinstance(item, str) else item
        is_pair = len(texts) == 2
        template = self.options.prompt or (PAIR_PROMPT if is_pair else TEXT_PROMPT)
        if is_pair != ("{pair}" in template):
            raise SetupError("--prompt must contain {pair} when the rows are pairs, and only then.")
        values = {"text": texts[0], "pair": texts[-1], "classes": ", ".join(self.options.classes)}
        # One pass, so that braces in a text are never taken for placeholders.
        return _PLACEHOLDER.sub(lambda match: values[match[1]], template)

    def _ask(self, prompts: list[str], with_scores: bool) -> list[Any]:
        settings = {"model": self.options.chat_model, "temperature": 0, "max_tokens": 32}
        settings |= {"logprobs": True, "top_logprobs": 20} if with_scores else {}
        settings |= self.options.further_fields()
        settings = {name: value for name, value in settings.items() if value is not None}
        return self._transport.post_all(
            [settings | {"messages": [{"role": "user", "content": prompt}]} for prompt in prompts]
        )

    def _answer(self, reply: Any) -> dict[str, float] | str | None:
        try:
            choice = reply["choices"][0]
            content = (choice["message"].get("content") or "").rpartition("</think>")[2]
            if choice.get("finish_reason") == "length" and (not content.strip() or "<think>" in content):
                raise VictimError(
                    "The model ran out of tokens before it answered. Allow more, as in "
                    "--request-json '{\"max_tokens\": 2000}'."
                )
            stated = self._reader.read(content)
            tokens = (choice.get("logprobs") or {}).get("content")
            if stated is None or not tokens:
                return stated
            return self._reader.scores(stated, tokens)
        except (LookupError, TypeError, AttributeError):
            raise VictimError(
                f"Expected a chat completion from {self._transport.address.public}, and got "
                f"{self._transport.quote(reply)}."
            ) from None


def _completions_url(url: str) -> str:
    path = urlsplit(public_url(url)).path.rstrip("/") or "/v1"
    return urlsplit(url)._replace(path=path.removesuffix(_ROUTE) + _ROUTE).geturl()
