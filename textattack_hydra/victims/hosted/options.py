"""The settings of a hosted model. The command line imports this, so it is light."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from textattack_hydra.errors import SetupError
from textattack_hydra.options import flag, option

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"


@dataclass(frozen=True)
class RemoteOptions:
    """How to ask a hosted model. No field holds a secret, so they can all be recorded."""

    classes: tuple[str, ...] = option((), "the model's class names, in the order of its scores")
    api_key_env: str | None = option(None, "environment variable that holds a key to send as a Bearer token")
    header: tuple[str, ...] = option((), "NAME=VARIABLE: send a header with an environment variable's value")
    request_timeout: float = option(60.0, "seconds to wait for one reply")
    retries: int = option(5, "how often to repeat a request that failed for a passing reason")
    concurrency: int = option(4, "most requests in flight at once")
    rate_limit: float | None = option(None, "most requests a second")
    request_json: str | None = option(None, "JSON object of further fields for every request; null drops one")
    request_batch: int | None = option(None, "send lists of up to this many texts, not one text a request")
    request_field: str | None = option(None, "field for the text (text, or texts in a batch); dots nest")
    pair_field: str | None = option(None, "field for a pair's second text (text_pair, or text_pairs)")
    response_path: str | None = option(None, "where the answer is in the reply, such as data.0.label")
    chat_model: str | None = option(None, "language model to ask through an OpenAI-compatible API")
    prompt: str | None = option(
        None, "the chat model's prompt, with {text}, and {pair} or {classes} if needed"
    )

    def __post_init__(self) -> None:
        # These messages repeat no value: it may be a secret that was given in place of a variable's name.
        if isinstance(self.classes, str) or isinstance(self.header, str):
            raise SetupError("`classes` and `header` each take a tuple of strings, not one string.")
        if not all(re.fullmatch(rf"[A-Za-z0-9_-]+={_VARIABLE}", header) for header in self.header):
            raise SetupError("--header takes NAME=VARIABLE, where an environment variable holds the value.")
        if self.api_key_env is not None and not re.fullmatch(_VARIABLE, self.api_key_env):
            raise SetupError("--api-key-env takes the name of an environment variable, not the key itself.")
        for name in ("request_timeout", "concurrency", "rate_limit", "request_batch"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise SetupError(f"{flag(name)} must be a number above 0.")
        if self.retries < 0:
            raise SetupError("--retries must be 0 or more.")
        endpoint_only = ("request_batch", "request_field", "pair_field", "response_path")
        for name in endpoint_only if self.chat_model else ("prompt",):
            if getattr(self, name) is not None:
                verb = "does not go with" if self.chat_model else "needs"
                raise SetupError(f"{flag(name)} {verb} --chat-model.")
        self.further_fields()

    def further_fields(self) -> dict[str, Any]:
        problem = "--request-json takes a JSON object, such as '{\"max_tokens\": 100}'."
        try:
            fields = json.loads(self.request_json or "{}")
        except ValueError as error:
            raise SetupError(problem) from error
        if not isinstance(fields, dict):
            raise SetupError(problem)
        return fields


DEFAULT_OPTIONS = RemoteOptions()


def public_url(url: str) -> str:
    """The URL without its credentials and query string."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s\x00-\x1f\x7f]", url):
        raise SetupError(
            "The model's URL is not valid. It must look like https://host[:port]/path, with spaces, and any "
            "/ ? # in a password, percent-encoded."
        )
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
