"""What the tables say about a swap, and the grammar of its place."""

from functools import lru_cache

from rapidfuzz.distance import Indel

from textattack_hydra.substitutes.english.inflection import PART_OF_SPEECH, TAGS
from textattack_hydra.substitutes.english.judged import Suits, judged_synonyms
from textattack_hydra.substitutes.english.lexicon import synonyms_by_tag
from textattack_hydra.substitutes.english.neighbours import Closeness, neighbours
from textattack_hydra.substitutes.english.phrases import words_in_phrases
from textattack_hydra.substitutes.english.tagging import NAME, commonest_tag, tag_words
from textattack_hydra.validator.domain import stems
from textattack_hydra.validator.swaps import Swap

_UNRELATED = Closeness(0, 0, 0)
_NOUNS = (*TAGS["NOUN"], NAME)


def dictionary_signals(swap: Swap) -> dict[str, float]:
    tag, tag_before, tag_after, in_phrase = _place(swap.before, swap.word, swap.after)
    old, new = swap.word.lower(), swap.substitute.lower()
    is_name = tag == NAME
    if is_name:  # a headline's words look like names
        tag = commonest_tag(old)
    part = PART_OF_SPEECH.get(tag)
    judged, judged_back = judged_synonyms(old, tag), judged_synonyms(new, tag)
    suits, suits_back = (judged or {}).get(new), (judged_back or {}).get(old)
    shared = {*(judged or ())} & {*(judged_back or ())}
    near, near_back = neighbours(old, tag), neighbours(new, tag)
    closeness = near.get(new) or near_back.get(old) or _UNRELATED
    context = set(stems(swap.context or ""))
    return {
        "nearly_always_suits": suits is Suits.NEARLY_ALWAYS,
        "sometimes_suits": suits is Suits.SOMETIMES,
        "judged_unsuitable": judged is not None and not suits,
        "nearly_always_suits_back": suits_back is Suits.NEARLY_ALWAYS,
        "sometimes_suits_back": suits_back is Suits.SOMETIMES,
        "judged_unsuitable_back": judged_back is not None and not suits_back,
        "share_a_synonym": bool(shared),
        "is_neighbour": new in near,
        "is_neighbour_back": old in near_back,
        "is_wordnet_synonym": new in synonyms_by_tag(old).get(tag, ()),
        **closeness._asdict(),
        **{f"is_{name.lower()}": part == name for name in TAGS},
        "is_name": is_name,
        "substitute_is_mostly_another_part": not new or PART_OF_SPEECH.get(commonest_tag(new)) != part,
        "word_is_mostly_another_part": not old or PART_OF_SPEECH.get(commonest_tag(old)) != part,
        "in_phrase": in_phrase,
        "in_compound": part == "NOUN" and (tag_before in _NOUNS or tag_after in _NOUNS),
        "governs_next": part != "NOUN" and tag_after in ("TO", "IN", "RP", "WDT"),
        "spelt_alike": max(0.0, Indel.normalized_similarity(old, new) - 0.6),
        "in_pair": swap.context is not None,
        "unlisted_in_pair": swap.context is not None and not suits,
        "word_in_context": not context.isdisjoint(stems(old)),
        "substitute_in_context": not context.isdisjoint(stems(new)),
    }


@lru_cache(maxsize=256)
def _place(before: str, word: str, after: str) -> tuple[str, str, str, bool]:
    """The tags of the word and of its two neighbours, and whether it is part of a fixed phrase."""
    text = before + word + after
    tokens = tag_words(text)
    tags = ["", *(token.tag for token in tokens), ""]
    for index, token in enumerate(tokens):
        if word and token.word.start == len(before):
            return token.tag, tags[index], tags[index + 2], token.word in words_in_phrases(text, TAGS)
    return "", "", "", False
