"""Which class a language model's reply names, and how sure the model was.

A reply that is read as the wrong class becomes a false finding, so a doubtful one names no class.
"""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.reasoning import MARKER
from textattack_hydra.victims.replies import with_winner

_DOUBT = re.compile(
    r"\b(not|no|non|never|neither|nor|cannot|unable|hardly|barely|less|whether|if|unless|unsure|unclear|"
    r"sorry|refuse|decline|maybe|perhaps|might|could|without|nothing|isnt|cant|far from|anything but|"
    r"opposite)\b|n['’]t\b|\?",
    re.IGNORECASE,
)
# A class ends its phrase, unlike the `no` of `I have no opinion`.
_PHRASE_END = re.compile(
    r"[ \t]*($|[^\w \t'’-]|['’-](?!\w)|(because|since|sentiment|review|text|message|tone|class|category)\b)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?\n])")
# Around a class that stands alone: `**Answer:** positive.` or `{"label": "positive", ...`
_HEADING = re.compile(r"[\W_]*(\w+( \w+)?[\"*]*:[\W_]*)?")
_STATEMENT_END = re.compile(r"[ \t*_`']*([.!\r\n\"}]|$)")
_LEAST_LOG_PROBABILITY = -100.0  # some services write -9999


def _key(text: str) -> str:
    """Text as it is compared with class names: without case, spacing and emphasis. `-1` keeps its sign."""
    return re.sub(r"[\s_*\"'`.]+|(?<=[^\W\d])-", "", text.casefold())


def _letters(text: str) -> str:
    """What a reply and its tokens have in common: tokens add markers, and cut other characters into bytes."""
    return re.sub(r"[^A-Za-z0-9]", "", MARKER.sub("", text))


def _pattern(name: str) -> str:
    return r"[\s_-]+".join(map(re.escape, re.split(r"[\s_]+|(?<=[^\W\d])-", name.strip())))


class ClassReader:
    def __init__(self, classes: Sequence[str]) -> None:
        self._keys = {name: _key(name) for name in classes}
        if len(set(self._keys.values()) - {""}) < max(len(classes), 2):
            raise SetupError("A chat model needs --classes: two or more names that differ in more than case.")
        # The longest first, so that `not spam` is not read as `spam`.
        self._names = sorted(classes, key=len, reverse=True)
        choices = "|".join(f"({_pattern(name)})" for name in self._names)
        self._mention = re.compile(
            rf"(?<![^\W_])(?<!\w-)(?<!\d\.)(?:{choices})(?![^\W_]|\.\d)", re.IGNORECASE
        )

    def _name(self, mention: re.Match[str]) -> str:
        return self._names[(mention.lastindex or 0) - 1]

    def read(self, reply: str) -> str | None:
        """The one class that the reply states, or None."""
        mentions = list(self._mention.finditer(reply))
        if len(set(map(self._name, mentions))) != 1:
            return None
        before, after = reply[: mentions[0].start()], reply[mentions[0].end() :]
        rest_of_sentence = _SENTENCE_END.split(after, maxsplit=1)[0]
        if not _PHRASE_END.match(after) or _DOUBT.search(f"{before} {rest_of_sentence}"):
            return None
        return self._name(mentions[0])

    def opens_with_class(self, reply: str) -> bool:
        """Whether a class stands alone at the start, so that what follows can only explain it."""
        reply = MARKER.sub("\n", reply)
        mention = self._mention.search(reply)
        if not mention or not _HEADING.fullmatch(reply[: mention.start()]):
            return False
        if mention.end() == len(reply.rstrip(" ")):
            return len(self._fitting(mention[0])) == 1  # `1` may have been on its way to `10`
        return bool(_STATEMENT_END.match(reply, mention.end()))

    def tokens_from_class(
        self, content: str, answer: str, tokens: list[dict[str, Any]]
    ) -> list[dict[str, Any]]:
        """The tokens from the answer's class on, or none where they cannot be told from the reasoning's.

        Reasoning comes first whatever ends it, so the tokens are matched with the reply from its end.
        """
        mentions = list(self._mention.finditer(answer))
        if MARKER.search(answer, mentions[0].end(), mentions[-1].start()):
            return []
        text, ending = "".join(token["token"] for token in tokens), _letters(content[mentions[0].start() :])
        later = len(self._mention.findall(content, mentions[0].start()))
        in_tokens = list(self._mention.finditer(text))
        if len(in_tokens) < later or _letters(text[(start := in_tokens[-later].start()) :]) != ending:
            return []
        ends = accumulate(len(token["token"]) for token in tokens)
        return [token for token, end in zip(tokens, ends, strict=True) if end > start]

    def scores(self, stated: str, tokens: list[dict[str, Any]]) -> dict[str, float]:
        """Each class's probability, from the alternatives to the tokens that spell the stated class."""
        mass = dict.fromkeys(self._keys, 0.0)
        spelled, reached, least = "", 1.0, 1.0
        for token in tokens:
            for other in token.get("top_logprobs") or []:
                least = min(least, reached * _probability(other))
                if other["token"] != token["token"] and (name := self._begun(spelled + other["token"])):
                    mass[name] += reached * _probability(other)
            spelled += token["token"]
            reached *= _probability(token)
            if self._fitting(spelled) == [stated] or _key(spelled).startswith(self._keys[stated]):
                break
        mass[stated] += reached
        # A class that is not listed was at most as likely as the last alternative, or as all that is left.
        unlisted = max(min(least, 1 - sum(mass.values())), math.exp(_LEAST_LOG_PROBABILITY))
        mass = {name: value or unlisted for name, value in mass.items()}
        total = sum(mass.values())
        return with_winner({name: value / total for name, value in mass.items()}, stated)

    def _fitting(self, spelled: str) -> list[str]:
        start = _key(spelled)
        return [name for name, key in self._keys.items() if start and key.startswith(start)]

    def _begun(self, spelled: str) -> str | None:
        """The class that these letters are, or the only one that they can still become."""
        fitting = self._fitting(spelled)
        exact = [name for name in fitting if self._keys[name] == _key(spelled)]
        return exact[0] if exact else fitting[0] if len(fitting) == 1 else None


def _probability(token: dict[str, Any]) -> float:
    if token["logprob"] is None:  # JSON has no minus infinity
        return math.exp(_LEAST_LOG_PROBABILITY)
    return math.exp(max(token["logprob"], _LEAST_LOG_PROBABILITY))
