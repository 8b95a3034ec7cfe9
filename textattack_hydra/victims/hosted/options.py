"""The settings of a hosted model. The command line imports this, so it is light."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from textattack_hydra.errors import SetupError
from textattack_hydra.options import flag, option
from textattack_hydra.victims.hosted.secret_values import HIDDEN, secrets_in_path

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_RECORDED = ("chat_model", "prompt", "request_field", "pair_field", "response_path")


@dataclass(frozen=True)
class RemoteOptions:
    """How to ask a hosted model. Only `request_json` can hold a secret."""

    classes: tuple[str, ...] = option((), "the model's class names, in the order of its scores")
    api_key_env: str | None = option(
        None, "environment variable that holds a key to send as a Bearer token", "VARIABLE"
    )
    header: tuple[str, ...] = option((), "send a header with an environment variable's value")
    request_timeout: float = option(60.0, "seconds to wait for one reply", "SECONDS")
    retries: int = option(5, "most retries after a temporary failure")
    concurrency: int = option(4, "most requests in flight at once")
    rate_limit: float | None = option(None, "most requests a second")
    request_json: str | None = option(
        None, "JSON object of further fields for every request; null drops one", "JSON"
    )
    request_batch: int | None = option(None, "send lists of up to this many texts, not one text a request")
    request_field: str | None = option(None, "field for the text (text, or texts in a batch); dots nest")
    pair_field: str | None = option(None, "field for a pair's second text (text_pair, or text_pairs)")
    response_path: str | None = option(None, "where the answer is in the reply, such as data.0.label", "PATH")
    status_class: Mapping[str, str] | None = option(
        None, "STATUS=CLASS pairs, for a guardrail that answers by HTTP status"
    )
    chat_model: str | None = option(None, "language model to ask through an OpenAI-compatible API")
    prompt: str | None = option(
        None, "the chat model's prompt, with {text}, and {pair} or {classes} if needed", "TEXT"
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
        endpoint_only = ("request_batch", "request_field", "pair_field", "response_path", "status_class")
        for name in endpoint_only if self.chat_model else ("prompt",):
            if getattr(self, name) is not None:
                verb = "does not go with" if self.chat_model else "needs"
                raise SetupError(f"{flag(name)} {verb} --chat-model.")
        if self.status_class and (
            self.request_batch or not all(re.fullmatch(r"[2-5]\d\d", str(s)) for s in self.status_class)
        ):
            raise SetupError(
                "--status-class takes pairs such as 403=blocked,200=allowed, and no --request-batch."
            )
        self.further_fields()

    @property
    def class_by_status(self) -> dict[str, str]:
        return {str(status): name for status, name in (self.status_class or {}).items()}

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
    """The URL without its credentials, its query string and any token in its path."""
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
    tokens = secrets_in_path(parts.path)
    path = "/".join(HIDDEN if segment in tokens else segment for segment in parts.path.split("/"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def describe_remote(url: str, options: RemoteOptions) -> dict[str, Any]:
    """What a manifest records of a hosted model, without secrets."""
    fields_sent = options.request_json
    return {
        "model": public_url(url),
        **{name: getattr(options, name) for name in _RECORDED},
        "request_json": fields_sent and hashlib.sha256(fields_sent.encode()).hexdigest()[:12],
        "status_class": options.class_by_status or None,
        "url_digest": _url_digest(url),
    }


def _url_digest(url: str) -> str | None:
    """Of the parts that are not shown. It is slow, and so short that many wrong guesses match it too."""
    parts = urlsplit(url)
    if not parts.query and not secrets_in_path(parts.path):
        return None
    unshown = f"{parts.path}?{parts.query}".encode()
    return hashlib.scrypt(unshown, salt=public_url(url).encode(), n=2**14, r=8, p=1, dklen=2).hex()
