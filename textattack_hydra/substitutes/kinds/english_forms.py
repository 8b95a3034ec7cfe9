"""Contractions, British and American spelling, and small numbers as words."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import regex

from textattack_hydra.edits import Span
from textattack_hydra.substitutes.editable import plain_words
from textattack_hydra.substitutes.english.spelling import match_case
from textattack_hydra.substitutes.kinds.typos import is_name
from textattack_hydra.substitutes.languages.frequencies import zipf
from textattack_hydra.substitutes.words import Word, find_words, starts_sentence

_NEGATED = "do does did is are was were has have had could should would"
_NEGATIVES = {f"{verb} not": f"{verb}n't" for verb in _NEGATED.split()} | {
    "will not": "won't",
    "cannot": "can't",
}
_SUBJECTS = {"i", "you", "we", "they", "he", "she", "it", "there", "that"}
_AUXILIARIES = {
    "i am": "i'm",
    **{f"{subject} are": f"{subject}'re" for subject in ("you", "we", "they")},
    **{f"{subject} have": f"{subject}'ve" for subject in ("i", "you", "we", "they")},
    **{f"{subject} will": f"{subject}'ll" for subject in ("i", "you", "we", "they", "he", "she", "it")},
}
# These only contract, since 's may stand for "has", and 'd for "had".
_ONE_WAY = {f"{subject} is": f"{subject}'s" for subject in ("it", "that", "there", "he", "she", "what")} | {
    f"{subject} would": f"{subject}'d" for subject in ("i", "we", "they", "he", "she")
}
_SHORT = _NEGATIVES | _AUXILIARIES | _ONE_WAY
_LONG = {short: long for long, short in (_NEGATIVES | _AUXILIARIES).items()}
_BEFORE_A_CLAUSE = {"and", "but", "so", "because", "if", "when", "that", "since", "though", "think", "as"}
_QUESTION_WORDS = {"why", "how", "what", "where", "when", "who", "which"}
_SMALL = "two three four five six seven eight nine ten"
_NUMBERS = {str(number): word for number, word in enumerate(_SMALL.split(), 2)}
_NUMBERS |= {word: digits for digits, word in _NUMBERS.items()}
# A number is a count before these. Elsewhere it may be a name, or stand for "to" or "for".
_COUNTED = regex.compile(
    r" (?:(?:more|business|working|different|separate) )?(?:second|minute|hour|day|night|week|month|year|time"
    r"|dollar|pound|euro|star|card|item|thing|payment|attempt|friend|kid|movie|film)s\b"
    r"| (?:people|men|women)\b"
)
# Each of these is also another word, or the only spelling of one of its senses.
_AMBIGUOUS = """
    analyses busses check curb disc disk draft gage gasses license louvre meter mold practice program story
    tire ton tonne
"""
USUAL_SPELLING, USUAL_GAP = 2.5, 1.5  # on the Zipf scale: the list has spellings that hardly anyone uses


def english_forms(text: str) -> Iterator[Span]:
    words = find_words(text)
    yield from _contractions(text, words)
    for word in words:
        if word.text.split("'")[0] in ("I", "i") and text[word.end : word.end + 1] == " ":
            yield word.start, word.end, word.text[0].swapcase() + word.text[1:]
        is_alone = text[word.start - 1 : word.start] in ("", " ")
        if word.text in _NUMBERS and is_alone and _COUNTED.match(text, word.end):
            before = find_words(text[max(0, word.start - 12) : word.start])[-1:]
            if not any(each.text.isdigit() or each.text.endswith("ty") for each in before):
                yield word.start, word.end, _NUMBERS[word.text]
    for word in plain_words(text):
        other = _other_spellings().get(word.text.lower())
        if other and (word.text.islower() or not is_name(text, word)):
            yield word.start, word.end, match_case(other, word.text)


def _contractions(text: str, words: list[Word]) -> Iterator[Span]:
    lowered = [word.text.lower().replace("’", "'") for word in words]
    # Whether only a space parts each word from the next.
    runs_on = [text[left.end : right.start] == " " for left, right in pairwise(words)] + [False]
    for at, word in enumerate(words):
        opens = at == 0 or not runs_on[at - 1] or starts_sentence(text, word.start)
        before = "" if opens else lowered[at - 1]
        after = lowered[at + 1] if runs_on[at] else ""
        if long := _LONG.get(lowered[at]):
            # "Why can't I" does not become "why cannot I".
            is_inverted = opens or before in _QUESTION_WORDS or after in _SUBJECTS
            if long not in _NEGATIVES or before in _SUBJECTS or not is_inverted:
                yield word.start, word.end, _in_case(long, word.text)
        elif lowered[at] in _SHORT:
            yield word.start, word.end, _in_case(_SHORT[lowered[at]], word.text)
        elif short := _SHORT.get(long := f"{lowered[at]} {after}"):
            following = lowered[at + 2] if runs_on[at + 1] else ""
            if _contracts(long, before, following):
                yield word.start, words[at + 1].end, _in_case(short, text[word.start : words[at + 1].end])


def _contracts(long: str, before: str, following: str) -> bool:
    """Not in "not only", "where it is", "all of you are" or "I have a card"."""
    if long in _NEGATIVES:
        return following not in ("only", "just", "to")
    if long.endswith("have"):
        return following in ("been", "got", "had", "never", "already", "just", "lost") or following.endswith(
            "ed"
        )
    is_subject = (
        not before or before in _BEFORE_A_CLAUSE or long.split()[0] in ("i", "we", "they", "he", "she")
    )
    return is_subject and before not in _QUESTION_WORDS and following not in ("", "and", "or", "but", "to")


def _in_case(new: str, old: str) -> str:
    return new.upper() if old.isupper() else old[0] + new[1:]


@cache
def _other_spellings() -> dict[str, str]:
    from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

    ambiguous = {stem + ending for stem in _AMBIGUOUS.split() for ending in ("", "s", "d", "ed")}
    ambiguous |= {stem.removesuffix("e") + "ing" for stem in _AMBIGUOUS.split()} | {"stories"}
    pairs = [*BRITISH_ENGLISH_SPELLINGS.items(), *(pair[::-1] for pair in BRITISH_ENGLISH_SPELLINGS.items())]
    return {
        old: new
        for old, new in pairs
        if old not in ambiguous and zipf(new, ("en",)) >= max(USUAL_SPELLING, zipf(old, ("en",)) - USUAL_GAP)
    }
