"""Secrets live in the environment. They are read to make a request, and hidden in all that comes back."""

import base64
import logging
import os
import re
import uuid
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.options import RemoteOptions, public_url
from textattack_hydra.victims.hosted.secret_values import (
    HIDDEN,
    is_secret,
    secrets_in_fields,
    secrets_in_path,
)

# They log each request's URL and each reply's headers.
_HTTP_LOGGERS = ("httpx", "httpcore.http11")
# A shorter value, such as the 1 of `?v=1`, also turns up by chance.
_UNMISTAKABLE_LENGTH = 12
_SHORTEST_KEY = 6
_SHORTEST_HIDDEN_PART = 8


@dataclass(frozen=True)
class Address:
    """A URL that is safe to print and pickle. Child processes inherit its private form."""

    public: str
    variable: str | None

    @classmethod
    def of(cls, url: str) -> Address:
        public = public_url(url)
        if public == url:
            return cls(public, None)
        os.environ[_variable_for(url)] = url
        return cls(public, _variable_for(url))

    def private(self) -> str:
        if self.variable is None:
            return self.public
        if self.variable not in os.environ:
            raise SetupError(
                f"The secret parts of {self.public} are never pickled, and this process did not inherit "
                "them. Open the model here, or send the secret with --header."
            )
        return os.environ[self.variable]


@cache
def _variable_for(url: str) -> str:
    return f"HYDRATEXT_URL_{uuid.uuid4().hex.upper()}"


def read_headers(options: RemoteOptions) -> dict[str, str]:
    headers = {}
    if options.api_key_env:
        headers["Authorization"] = "Bearer " + _read_variable(options.api_key_env, "--api-key-env")
    for header in options.header:
        name, _, variable = header.partition("=")
        headers[name] = _read_variable(variable, f"--header {name}")
    return headers


def _read_variable(variable: str, option: str) -> str:
    value = os.environ.get(variable, "").strip()
    if value and value.isascii() and value.isprintable():
        return value
    # What does not look like a variable's name may be the secret itself.
    name = f" {variable}" if re.fullmatch(r"[A-Z]+(_[A-Z]+)*", variable) else ""
    problem = "has a line break or a character that a header cannot hold" if value else "is not set"
    raise SetupError(f"The environment variable{name} named by {option} {problem}.")


class Secrets(logging.Filter):
    """The values that must not be shown, in any spelling in which a server may echo them.

    Of `keys`, no part may be shown either. Other values, such as a query's, may share words with a class.
    """

    def __init__(self, values: frozenset[str], keys: frozenset[str] = frozenset()) -> None:
        super().__init__()
        self._all = _any_of(sorted(values | keys, key=len, reverse=True))
        self._unmistakable = _any_of(
            [value for value in values | keys if len(value) >= _UNMISTAKABLE_LENGTH]
            + [key for key in keys if len(key) >= _SHORTEST_KEY and not key.isalpha()]
        )
        self._hidden_parts = {part for key in keys for part in _parts(key, _SHORTEST_HIDDEN_PART)}
        self._unmistakable_parts = {part for key in keys for part in _parts(key, _UNMISTAKABLE_LENGTH)}

    def hide(self, text: str) -> str:
        text = self._all.sub(HIDDEN, text)
        shown = list(text)
        for start, part in enumerate(_parts(text, _SHORTEST_HIDDEN_PART)):
            if part in self._hidden_parts:
                shown[start : start + _SHORTEST_HIDDEN_PART] = "\0" * _SHORTEST_HIDDEN_PART
        return re.sub("\0+", HIDDEN, "".join(shown))

    def appear_in(self, text: str) -> bool:
        has_part = not self._unmistakable_parts.isdisjoint(_parts(text, _UNMISTAKABLE_LENGTH))
        return has_part or bool(self._unmistakable.search(text))

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.hide(record.getMessage()), ()
        return True


def guard_secrets(url: str, headers: dict[str, str], fields: dict[str, Any]) -> Secrets:
    """Collect the secrets in a request, and keep them out of the HTTP libraries' logs from now on."""
    parts = urlsplit(url)
    values = {parts.query, parts.username or "", *headers.values()}
    values |= {item.split("=", 1)[-1] for item in parts.query.split("&")}
    keys = {*secrets_in_path(parts.path), *secrets_in_fields(fields)}
    keys |= {value.split()[-1] for value in headers.values()}  # the token of `Bearer token`
    keys |= {value for name, value in parse_qsl(parts.query) if is_secret(name, value)}
    if parts.username or parts.password:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        keys |= {base64.b64encode(login.encode()).decode(), parts.password or parts.username or ""}
    return _guard(*(frozenset(found | set(map(unquote, found))) - {""} for found in (values, keys)))


@cache
def _guard(values: frozenset[str], keys: frozenset[str]) -> Secrets:
    secrets = Secrets(values, keys)
    for name in _HTTP_LOGGERS if values or keys else ():
        logging.getLogger(name).addFilter(secrets)
    return secrets


def _parts(text: str, length: int) -> list[str]:
    return [text[start : start + length].lower() for start in range(len(text) - length + 1)]


def _any_of(values: list[str]) -> re.Pattern[str]:
    patterns = ("".join(map(_spellings, value)) if len(value) > 3 else _alone(value) for value in values)
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _alone(value: str) -> str:
    return rf"(?<![\w.]){re.escape(value)}(?!\.?\w)"


def _spellings(character: str) -> str:
    """A pattern for the character as it is, or escaped for a URL, JSON or HTML."""
    if character.isascii() and character.isalnum():
        return character
    in_url = "".join(f"%{byte:02x}" for byte in character.encode())
    space = r"|[ +]" if character in " +" else ""
    return (
        rf"(?:{in_url}|\\{{1,2}}u{ord(character):04x}|&#?\w{{1,6}};|\\{{0,3}}{re.escape(character)}{space})"
    )
