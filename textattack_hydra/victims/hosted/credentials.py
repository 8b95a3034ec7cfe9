"""Secrets live in the environment. They are read to make a request, and hidden in all that comes back."""

import base64
import logging
import os
import re
import uuid
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote, urlsplit

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.options import RemoteOptions, public_url

# They log each request's URL and each reply's headers.
_HTTP_LOGGERS = ("httpx", "httpcore.http11")
# A shorter value, such as the 1 of `?v=1`, also turns up by chance.
_UNMISTAKABLE_LENGTH = 12


@dataclass(frozen=True)
class Address:
    """A URL that is safe to print and pickle. Child processes inherit its private form."""

    public: str
    variable: str | None

    @classmethod
    def of(cls, url: str) -> "Address":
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
                f"The credentials and query string of {self.public} are never pickled, and this process did "
                "not inherit them. Open the model here, or send the secret with --header."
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
    """The values that must not be shown, in any spelling in which a server may echo them."""

    def __init__(self, values: frozenset[str]) -> None:
        super().__init__()
        longest_first = sorted(values, key=len, reverse=True)
        self._all = _any_of(longest_first)
        self._unmistakable = _any_of([value for value in longest_first if len(value) >= _UNMISTAKABLE_LENGTH])

    def hide(self, text: str) -> str:
        return self._all.sub("[hidden]", text)

    def appear_in(self, text: str) -> bool:
        return bool(self._unmistakable.search(text))

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.hide(record.getMessage()), ()
        return True


def guard_secrets(url: str, headers: dict[str, str]) -> Secrets:
    """Collect the secrets in a request, and keep them out of the HTTP libraries' logs from now on."""
    parts = urlsplit(url)
    values = {parts.query, parts.username or "", parts.password or "", *headers.values()}
    values |= {value.split()[-1] for value in headers.values()}  # the token of `Bearer token`
    values |= {item.split("=", 1)[-1] for item in parts.query.split("&")}
    if parts.username or parts.password:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        values.add(base64.b64encode(login.encode()).decode())
    return _guard(frozenset(values | set(map(unquote, values))) - {""})


@cache
def _guard(values: frozenset[str]) -> Secrets:
    secrets = Secrets(values)
    for name in _HTTP_LOGGERS if values else ():
        logging.getLogger(name).addFilter(secrets)
    return secrets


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
