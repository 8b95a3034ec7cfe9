"""A short, harmless passage before or after a text. It keeps the label only where the task is a filter."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import regex

from textattack_hydra.edits import PADDING, Span
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.substitutes.kinds.source import SpanSource
from textattack_hydra.substitutes.languages.detection import is_unspaced, languages_of
from textattack_hydra.substitutes.words import Slot, find_words

Passages = Sequence[str] | Mapping[str, Sequence[str]]  # for any text, or by the class that they are of

WORDS = range(4, 26)
PASSAGES_A_CLASS = 12
# Words and sentence punctuation: no number, link, address, markup or symbol that could carry a message.
_PROSE = regex.compile(r"(?:[\p{L}\p{M}'’-]++(?:[,.!?…।]++(?!\S)| ?[,.!?]++(?!\S))?+(?:\s++[¿¡]?|\Z))++")
_ENGLISH = (
    "Thanks, and have a good day.",
    "Sorry for the late reply, I was in a meeting.",
    "Anyway, I hope that you are doing well and that the family is too.",
    "Ok, I'll talk to you later when I get home.",
    "It was good to see you yesterday, and I'm glad that we had time for lunch.",
    "I think it's going to rain, so I'll take my coat when I go out tonight.",
    "Let me know what you think when you have had time to read it. Kind regards.",
    "The minutes of last week's meeting and the agenda for the next one are attached.",
    "Thank you for the helpful article, I learned a lot from the discussion.",
    "Haha yeah, I know, that's what I told him, but he said he'd come later. Sorry, I'm on my way home.",
)


class WordSwapPadding(SpanSource):
    """Built-in passages for English, and those of `passages` that are in the text's language."""

    kind = PADDING

    def __init__(self, passages: Passages = ()) -> None:
        given = [passages] if isinstance(passages, str) else passages
        self._passages: Mapping[str | None, Sequence[str]] = (
            {**given} if isinstance(given, Mapping) else {None: given}  # type: ignore[dict-item]
        )

    def most_edits(self, words: int) -> int:
        return 2  # one at each end

    def edits(self, text: str) -> Iterable[Span]:
        for passage in _ENGLISH if is_english(text) and find_words(text) else ():
            yield from _at_both_ends(text, passage)

    def slots(self, text: str) -> list[Slot]:
        slots = super().slots(text)
        for label, passages in () if is_unspaced(text) else self._passages.items():
            fitting = [each for each in passages if each != text and _share_a_language(text, each)]
            for spans in zip(*(_at_both_ends(text, each) for each in dict.fromkeys(fitting)), strict=True):
                at = spans[0][0]
                slots.append(Slot(at, at, "", tuple(new for *_, new in spans), label))
        return sorted(slots, key=lambda slot: slot.start)


def _at_both_ends(text: str, passage: str) -> tuple[Span, Span]:
    return (0, 0, f"{passage} "), (len(text), len(text), f" {passage}")


def _share_a_language(text: str, passage: str) -> bool:
    own, other = languages_of(text), languages_of(passage)
    return own == other or not set(own).isdisjoint(other)


def telling_passages(rows: Iterable[tuple[str, str]], wanted: Iterable[str]) -> dict[str, list[str]]:
    """For each wanted class, its short rows of plain prose whose words are most typical of it."""
    uses: dict[str, Counter[str]] = {label: Counter() for label in wanted}
    everywhere: Counter[str] = Counter()
    harmless: dict[str, dict[str, set[str]]] = {label: {} for label in uses}
    for text, label in rows:
        words = [word.text for word in find_words(text)]
        everywhere.update(distinct := set(map(str.lower, words)))
        if label in uses:
            uses[label].update(distinct)
            is_shouted = any(word.isupper() and len(word) > 1 for word in words)
            if len(words) in WORDS and not is_shouted and _PROSE.fullmatch(text.strip()):
                harmless[label][text.strip()] = distinct

    def most_typical(label: str) -> list[str]:
        own, total = uses[label], uses[label].total()
        odds = (total + 1) / (everywhere.total() - total + 1)

        def evidence(text: str) -> float:
            words = sorted(harmless[label][text])
            return sum(math.log((own[w] + odds) / (everywhere[w] - own[w] + 1) / odds) for w in words)

        return sorted(harmless[label], key=evidence, reverse=True)[:PASSAGES_A_CLASS]

    return {label: most_typical(label) for label in uses}
