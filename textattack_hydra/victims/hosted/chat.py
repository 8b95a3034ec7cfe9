"""A language model as a classifier, behind an OpenAI-compatible API."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.hosted.chat_answers import ClassReader
from textattack_hydra.victims.hosted.options import RemoteOptions, public_url
from textattack_hydra.victims.hosted.reasoning import without_reasoning
from textattack_hydra.victims.hosted.service import Repeated, Send, Service, Unreadable
from textattack_hydra.victims.hosted.transport import Rejected, Transport

_INSTRUCTION = "Answer with exactly one of these classes and nothing else: {classes}."
TEXT_PROMPT = "Classify this text.\n\nText: {text}\n\n" + _INSTRUCTION
PAIR_PROMPT = "Classify this pair of texts.\n\nFirst: {text}\nSecond: {pair}\n\n" + _INSTRUCTION

_PLACEHOLDER = re.compile(r"\{(text|pair|classes)\}")
_ROUTE = "/chat/completions"
_ALLOW_MORE = "Allow more tokens, as in --request-json '{\"max_tokens\": 2000}'."
# How many alternatives to each token are asked for, until the service accepts; 0 asks for labels only.
_ALTERNATIVES = (20, 5, 0)


class ChatClassifier:
    """Answers with scores by class where the API gives log-probabilities, else with the class; or None."""

    def __init__(self, url: str, options: RemoteOptions, repeated: Repeated | None = None) -> None:
        if not options.chat_model:
            raise SetupError("Name the language model with --chat-model.")
        if options.prompt is not None and "{text}" not in options.prompt:
            raise SetupError("--prompt must contain {text}, or the model never sees the text.")
        self.options = options
        self.classes: list[str] | None = list(options.classes)
        self._reader = ClassReader(options.classes)
        self._transport = Transport(_completions_url(url), options)
        self._service = Service(self._transport, repeated)
        self._alternatives = _ALTERNATIVES[0]

    def __repr__(self) -> str:
        return f"ChatClassifier({self._transport.address.public!r}, {self.options.chat_model!r})"

    def __call__(self, inputs: Sequence[Input]) -> list[Any]:
        return self._service.answers([[item] for item in inputs], self._ask)

    def _prompt(self, item: Input) -> str:
        texts = (item,) if isinstance(item, str) else item
        is_pair = len(texts) == 2
        template = self.options.prompt or (PAIR_PROMPT if is_pair else TEXT_PROMPT)
        if is_pair != ("{pair}" in template):
            raise SetupError("--prompt must contain {pair} when the rows are pairs, and only then.")
        values = {"text": texts[0], "pair": texts[-1], "classes": ", ".join(self.options.classes)}
        # One pass, so that braces in a text are never taken for placeholders.
        return _PLACEHOLDER.sub(lambda match: values[match[1]], template)

    def _request(self, prompt: str, alternatives: int) -> dict[str, Any]:
        settings = {"model": self.options.chat_model, "temperature": 0, "max_tokens": 32}
        settings |= {"logprobs": True, "top_logprobs": alternatives} if alternatives else {}
        settings |= self.options.further_fields()
        settings = {name: value for name, value in settings.items() if value is not None}
        return settings | {"messages": [{"role": "user", "content": prompt}]}

    def _ask(self, batch: Sequence[Input], send: Send) -> list[Any]:
        prompt, alternatives, refusal = self._prompt(batch[0]), self._alternatives, None
        while True:
            try:
                reply = send(self._request(prompt, alternatives), 1)
                break
            except Rejected as rejected:
                if not alternatives or not rejected.mentions("log.?prob"):
                    raise
                alternatives, refusal = _ALTERNATIVES[_ALTERNATIVES.index(alternatives) + 1], rejected
        # Only an answer shows that asking for less helped: a refusal of the text may just echo the request.
        if refusal:
            self._alternatives = min(self._alternatives, alternatives)
            used = f"{alternatives} alternatives to each token" if alternatives else "labels"
            self._service.warn_once(f"Only {used} are used, as more was refused.", refusal.detail)
        return [self._answer(reply)]

    def _answer(self, reply: Any) -> dict[str, float] | str | None:
        try:
            choice = reply["choices"][0]
            content = choice["message"].get("content") or ""
            answer = without_reasoning(content)
            if choice.get("finish_reason") == "length" and not self._reader.opens_with_class(answer):
                if not answer.strip():
                    raise Unreadable(f"The model ran out of tokens before it answered. {_ALLOW_MORE}")
                self._service.warn_once(f"A reply was cut off, so it names no class. {_ALLOW_MORE}")
                return None
            stated = self._reader.read(answer)
            tokens = (choice.get("logprobs") or {}).get("content")
            spelling = self._reader.tokens_from_class(content, answer, tokens) if stated and tokens else []
            return self._reader.scores(stated, spelling) if stated and spelling else stated
        except LookupError, TypeError, AttributeError:
            raise Unreadable("The reply is not a chat completion.", self._transport.said(reply)) from None


def _completions_url(url: str) -> str:
    public_url(url)  # refuses an invalid URL without showing it
    parts = urlsplit(url)
    return parts._replace(path=(parts.path.rstrip("/") or "/v1").removesuffix(_ROUTE) + _ROUTE).geturl()
