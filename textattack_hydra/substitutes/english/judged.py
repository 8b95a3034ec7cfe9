"""A model-labelled table of the substitutes that suit each of the commonest words."""

from enum import IntEnum
from functools import cache, lru_cache

from textattack_hydra.substitutes.english.inflection import PART_OF_SPEECH, TAGS, inflect_like
from textattack_hydra.substitutes.english.lexicon import DATA, load_table


class Suits(IntEnum):
    SOMETIMES = 1
    NEARLY_ALWAYS = 2


@cache
def _table() -> dict[str, str]:
    lines = (DATA / "judged-synonyms.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split(":") for line in lines if not line.startswith("#"))


@lru_cache(maxsize=2**14)
def judged_synonyms(form: str, tag: str) -> dict[str, Suits] | None:
    """A lower-case word's good substitutes, inflected like it. None if the table does not have the word."""
    readings = [
        (reading, lemma) for reading, lemma in _readings(form, tag) if _entry(lemma, reading) is not None
    ]
    found: dict[str, Suits] = {}
    for reading, lemma in readings:
        always, _, sometimes = (_entry(lemma, reading) or "").partition("|")
        for words, suits in ((always, Suits.NEARLY_ALWAYS), (sometimes, Suits.SOMETIMES)):
            for word in words.split():
                if inflected := inflect_like(word, form, lemma, reading):
                    found.setdefault(inflected, suits)
    return found if readings else None


def _entry(lemma: str, tag: str) -> str | None:
    return _table().get(f"{lemma} {PART_OF_SPEECH[tag]}")


def _readings(form: str, tag: str) -> list[tuple[str, str]]:
    """The tags and lemmas under which to look a word up."""
    if tag not in PART_OF_SPEECH:
        return []
    plain = TAGS[PART_OF_SPEECH[tag]][0]
    entry = load_table("lemmas").get(form, "").split()
    listed = [
        (reading, lemma)
        for reading, lemma in zip(entry[::2], entry[1::2], strict=True)
        if reading == tag or (tag, reading) == ("JJ", "VBN")
    ]
    # The table has a few plurals in their own right, such as "troops".
    is_headword = tag == plain or (tag == "NNS" and _entry(form, tag))
    return [(plain, form), *listed] if is_headword else listed
