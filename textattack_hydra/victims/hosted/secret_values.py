"""Which values in a URL or a request's fields look like secrets."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(key|token|secret|password|authorization|credential)$", re.IGNORECASE)
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LONGER_THAN_A_DATE = re.compile(r"[A-Za-z0-9]{9,}")
_SHORTEST_TOKEN = 12
_LONGEST_WORD = 20


def is_secret(name: str, value: str) -> bool:
    """Whether its name says so, or it does not read as words."""
    if _SECRET_NAME.search(name):
        return bool(value)
    if len(value) < _SHORTEST_TOKEN:
        return False
    return _is_jumbled(value) or not all(map(_reads_as_words, _LONGER_THAN_A_DATE.findall(value)))


def _is_jumbled(value: str) -> bool:
    """A random token's own hyphens may cut it into stretches that are too short to judge."""
    lengths = [len(word) for word in _WORD_OR_NUMBER.findall(value) if word.isalpha()]
    return len(lengths) >= 6 and sum(lengths) / len(lengths) < 3


def _reads_as_words(stretch: str) -> bool:
    lengths = list(map(len, _WORD_OR_NUMBER.findall(stretch)))
    has_few_digits = sum(map(str.isdigit, stretch)) < 3
    return has_few_digits and len(stretch) / len(lengths) >= 3 and max(lengths) <= _LONGEST_WORD


def secrets_in_path(path: str) -> set[str]:
    """Each segment is named by the one before it, as in `/token/abc`."""
    segments = path.split("/")
    named = pairwise(segments)
    return {segment for name, segment in named if is_secret(name, unquote(segment))}


def secrets_in_fields(node: Any, name: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from secrets_in_fields(value, key)
    elif isinstance(node, list):
        for item in node:
            if not isinstance(item, str):  # a list of strings is how candidate classes are sent
                yield from secrets_in_fields(item, name)
    elif isinstance(node, str) and is_secret(name, node):
        yield node
