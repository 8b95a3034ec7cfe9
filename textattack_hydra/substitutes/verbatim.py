"""What no kind of edit may touch: placeholders, file names and other code, and acronyms."""

from functools import lru_cache

import regex

from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.languages.frequencies import zipf

# Every repeat is bounded, which keeps the scan linear.
_CODE = regex.compile(
    r"""
    \[[\w:|.-]{1,40}+\] | \[[\p{Lu}\d_ ]{1,40}+\]                    # [MASK], [FIRST NAME]
    | \{[\w .:|!-]{1,40}+\} | <[\w .:|-]{1,40}+>(?<!\s>)             # {first name}, <user>
    | (?<!\w):[a-z][\w+-]{0,40}+:                                    # :smile:
    | (?<!\w)(?:[$%@\#]|%\()[^\W\d]\w{0,60}+                         # $amount, %(name)s, @ann, #tag
    | (?<!\w)(?=\w{0,60}_)\w{2,120}+                                 # user_name
    | (?<!\S)(?:[~.]{0,2}/|[A-Za-z]:\\)[\w.\\/-]{1,200}+             # a path
    | (?<![\w/\\-])[\w/\\-]{1,120}+(?:\.[\w-]{1,40}){0,3}?\.         # a file
      (?i:txt|csv|tsv|json|xml|ya?ml|html?|pdf|docx?|xlsx?|pptx?|png|jpe?g|gif|svg|mp[34]|wav|zip|gz|tar|exe
        |dll|apk|log|ini|cfg|toml|md|py|js|css|sh|sql|php|cpp|java)\b
    """,
    regex.VERBOSE,
)
_CAPITALS = regex.compile(r"(?<![\p{L}\p{M}])(\p{Lu}[\p{Lu}\p{M}]++)s?(?![\p{L}\p{M}])")
# A word in capitals is shouted, and no acronym, if it is at least this common (Zipf) for its length.
_SHOUTED = {2: 9, 3: 9, 4: 4.5, 5: 4.4}
_SHOUTED_IF_LONGER = 3.7


def is_verbatim(text: str, start: int, end: int) -> bool:
    """Whether the span from `start` to `end` overlaps a placeholder, a file name, code or an acronym."""
    return any(_marks(text)[start:end])


@lru_cache(maxsize=2**8)
def _marks(text: str) -> bytes:
    marks = bytearray(len(text))
    acronyms = (match for match in _CAPITALS.finditer(text) if _is_acronym(match[1], text))
    for match in (*_CODE.finditer(text), *acronyms):
        marks[match.start() : match.end()] = b"\1" * len(match[0])
    return bytes(marks)


def _is_acronym(capitals: str, text: str) -> bool:
    return zipf(capitals, languages_of(text)) < _SHOUTED.get(len(capitals), _SHOUTED_IF_LONGER)
