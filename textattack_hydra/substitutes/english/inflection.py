"""Inflecting a substitute like the word that it replaces."""

from functools import lru_cache

import lemminflect

# The Penn tags of each part of speech, that of the dictionary form first.
TAGS = {
    "NOUN": ("NN", "NNS"),
    "VERB": ("VB", "VBZ", "VBG", "VBD", "VBN"),
    "ADJ": ("JJ", "JJR", "JJS"),
    "ADV": ("RB", "RBR", "RBS"),
}
PART_OF_SPEECH = {tag: part for part, tags in TAGS.items() for tag in tags}


@lru_cache(maxsize=2**16)
def spellings(lemma: str, tag: str) -> tuple[str, ...]:
    """The dictionary's spellings of a lemma under a tag, commonest first. None is ever guessed."""
    part = PART_OF_SPEECH[tag]
    if tag == TAGS[part][0]:
        return (lemma,)
    forms = lemminflect.getAllInflections(lemma, part)
    # lemminflect lists a past participle only where it differs from the past tense.
    found = forms.get(tag) or (forms.get("VBD", ()) if tag == "VBN" else ())
    return tuple(found[:1] if tag == "NNS" and found[:1] != (lemma,) else found)


def inflect_like(substitute: str, form: str, lemma: str, tag: str) -> str | None:
    """The substitute as it must stand in place of `form`, which is `lemma` under `tag`.

    A tagger often cannot tell a past tense from a participle ("walked") or from a present ("hit"), so the
    substitute must have one spelling for both readings.
    """
    readings = [tag]
    if tag in ("VBD", "VBN"):
        readings = [other for other in ("VBD", "VBN") if form in spellings(lemma, other)]
    elif tag == "VB" and spellings(lemma, "VBD")[:1] == (form,):
        readings = ["VB", "VBD"]
    inflected = {next(iter(spellings(substitute, reading)), None) for reading in readings}
    if len(inflected) != 1 or (tag == "NNS" and substitute in inflected):
        return None
    return inflected.pop()
