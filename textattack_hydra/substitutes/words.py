"""Which spans of a text are words."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from textattack_hydra.edits import Span


class Word(NamedTuple):
    """A word and its character offsets."""

    start: int
    end: int
    text: str


class Slot(NamedTuple):
    """An editable word, its character offsets and what may replace it."""

    start: int
    end: int
    word: str
    substitutes: tuple[str, ...]
    towards: str | None = None  # if set, they are only for an attack that aims at this class


# Every repeat that can fail is bounded or stops at its own opening character, which keeps the scan linear.
_TOKEN = regex.compile(
    r"""
    <[/!]?[a-z][^<>]*+> | &lt;/?[a-z][^&<>]*+&gt;                    # a tag, plain or escaped
    | &\#?\w{1,32}+; | \#\d{1,7}+; | quot;                           # an entity, whole or with its & lost
    | -[lr][rsc]b-                                                   # a Treebank bracket
    | (?:[a-z]{2,8}+://|www\.)[^\s<>]++                              # a URL
    | \w[\w.+-]{0,63}+@[\w-]{1,63}+(?:\.[\w-]++)++                   # a mail address
    | \w[\w-]{0,62}+(?:\.[\w-]{1,63}+){0,3}\.(?:com|org|net|edu|gov|io)\b(?:/[^\s<>]*+)?
    | (?P<word>
        \p{L}(?:\.\p{L}\b)++                                         # initials, as in U.S.
        | [\p{L}\p{N}][\p{L}\p{N}\p{M}]*+
          (?: (?:['’`´@\-‐‑\u00ad\u200c\u200d] | [_*]++ | (?<=\d)[.,:/](?=\d))
              [\p{L}\p{N}][\p{L}\p{N}\p{M}]*+ )*+
    )
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_BEFORE_A_SENTENCE = regex.compile(r"""(?<=(?:\A|[\p{L}\p{N}]{3} ?[.!?]+\s|\n)[\s"“(¿¡]{0,4})""")


def starts_sentence(text: str, offset: int) -> bool:
    """Not after a short word's full stop, which may be that of "Mr." or of an initial."""
    return _BEFORE_A_SENTENCE.match(text, offset) is not None


def find_words(text: str) -> list[Word]:
    """Everything that counts as a word: not markup, entities, addresses or punctuation."""
    return [Word(match.start(), match.end(), match[0]) for match in _TOKEN.finditer(text) if match["word"]]


def apply_edits(text: str, edits: Iterable[Span]) -> str:
    """Replace each span (start, end) by its string. The edits come in text order and do not overlap."""
    pieces: list[str] = []
    kept_from = 0
    for start, end, replacement in edits:
        pieces += text[kept_from:start], replacement
        kept_from = end
    pieces.append(text[kept_from:])
    return "".join(pieces)
