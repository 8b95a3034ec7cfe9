"""Parts of speech in context, with nothing to download.

Each word starts with its commonest tag in Brill's lexicon, which TextBlob ships. Its neighbours may then move
it to another tag that WordNet allows it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textblob.en import lexicon as brill_lexicon

from textattack_hydra.substitutes.english.lexicon import synonyms_by_tag
from textattack_hydra.substitutes.words import Word, find_words

NAME = "NNP"
_STOP = "."
_ENDS_SENTENCE = re.compile(r"[.!?:\n>\"“(]| - |--")
_CLITIC_TAGS = {"t": "MD", "ll": "MD", "d": "MD", "s": "POS", "m": "BE", "re": "BE", "ve": "HAVE"}
_FIXED_TAGS = {
    word: tag
    for tag, words in {
        "BE": "am is are was were be been being m re isn't aren't wasn't weren't it's he's she's that's",
        "HAVE": "has have had having ve hasn't haven't hadn't",
        "MD": "do does did ca wo ll cannot dont doesnt didnt",
        "RB": "not n't",
        "RP": "up out off down away",
        "POS": "s",
        "WDT": "that",
        "ART": "a an the my your his its our their every no another these those",
        "SUBJ": "i you we they he she who",
    }.items()
    for word in words.split()
}
_NOUNS = ("NN", "NNS")
_NOMINAL = (*_NOUNS, NAME, "JJ")
_OBJECT = ("ART", "DT", "PRP", "PRP$")


class Token(NamedTuple):
    """A word and its Penn tag. A name has the tag NAME, and a verb's plain form is always VB."""

    word: Word
    tag: str


def tag_words(text: str) -> list[Token]:
    """Every word of the text, with its tag."""
    return [token for clause in split_clauses(text) for token in _tag_clause(text, clause)]


def split_clauses(text: str) -> Iterator[list[Word]]:
    """The runs of words that no punctuation or markup interrupts."""
    clause: list[Word] = []
    for word in find_words(text):
        if clause and text[clause[-1].end : word.start].strip(" '’`"):
            yield clause
            clause = []
        clause.append(word)
    if clause:
        yield clause


def commonest_tag(form: str) -> str:
    """The tag of a lower-case word out of context."""
    form = form.replace("’", "'")
    if form in _FIXED_TAGS:
        return _FIXED_TAGS[form]
    if "'" in form:
        return _CLITIC_TAGS.get(form.rpartition("'")[2], "NN")
    if form[-1].isdigit():  # "k-19", "r2"
        return "NN"
    tag = brill_lexicon.get(form) or next(iter(synonyms_by_tag(form)), "JJ" if "-" in form else "NN")
    return "VB" if tag == "VBP" else tag


def possible_tags(form: str) -> set[str]:
    """Every tag that a lower-case word can be given."""
    return {commonest_tag(form), *synonyms_by_tag(form)}


def _tag_clause(text: str, words: Sequence[Word]) -> list[Token]:
    tags = [*(commonest_tag(word.text.lower()) for word in words), _STOP]
    lead_in = text[max(0, words[0].start - 4) : words[0].start]
    opens_sentence = not text[max(0, words[0].start - 20) : words[0].start].strip(" '\"") or bool(
        _ENDS_SENTENCE.search(lead_in)
    )
    before = governor = _STOP  # the governor is the last tag that is not an adverb's
    for index, word in enumerate(words):
        following = words[index + 1].text if index + 1 < len(words) else ""
        if _is_name(word.text, opens_sentence and index == 0, following, tags[index + 1]):
            tags[index] = NAME
        elif word.text.lower() not in _FIXED_TAGS:
            allowed = list(synonyms_by_tag(word.text.lower()))
            usual = allowed[0] if allowed else tags[index]
            wanted = _preferred_tags(tags[index], usual, before, governor, tags[index + 1])
            tags[index] = next((tag for tag in wanted if tag in allowed), tags[index])
        before = tags[index]
        governor = governor if before == "RB" else before
    return [Token(word, tag) for word, tag in zip(words, tags, strict=False)]


def _is_name(word: str, opens_sentence: bool, following: str, following_tag: str) -> bool:
    if word.islower() or word.lower() in _FIXED_TAGS:
        return False
    listed = brill_lexicon.get(word) == NAME
    if word.isupper():
        is_known = brill_lexicon.get(word.lower()) is not None
        return not is_known or (listed and len(word) <= 3) or brill_lexicon.get(following) == NAME
    if not opens_sentence or not word[1:].islower():
        return True
    if following.istitle() and following != "I":
        return commonest_tag(word.lower()) not in ("IN", "DT", "CC")
    return listed and (following_tag == "VBD" or brill_lexicon.get(word.lower()) is None)


def _preferred_tags(tag: str, usual: str, before: str, governor: str, after: str) -> tuple[str, ...]:
    """The tags that these neighbours favour over the word's commonest one, best first.

    `tag` is the word's commonest tag in Brill's lexicon, and `usual` its commonest in WordNet.
    """
    is_verb, mostly_verb = tag.startswith("VB"), usual.startswith("VB")
    if governor == "MD" or (before == "TO" and (is_verb or mostly_verb or after in (*_OBJECT, "RP", "JJ"))):
        return ("VB",) if tag != "RB" else ()
    if governor == "SUBJ" and tag in (*_NOUNS, "JJ", "IN", "VBN"):
        return ("VBD", "VB", "VBZ")
    if governor in ("ART", "PRP$", "POS", "JJ", "JJS") and is_verb and after not in _OBJECT:
        if tag in ("VB", "VBZ"):
            return ("JJ", *_NOUNS) if after in _NOMINAL else _NOUNS
        if governor not in ("POS", "JJ") or after in _NOUNS:
            return ("JJ",) if after in _NOMINAL else ("NN", "JJ")
    if before == "IN" and tag in ("VB", "VBZ") and after not in _OBJECT:
        return _NOUNS
    if before == "ART" and tag == "JJ" and after in ("IN", "BE", "VBZ", "HAVE", "MD", _STOP):
        return ("NN",)
    if before == "ART" and after in _NOUNS and (tag == "RB" or (tag == "NN" and usual == "JJ")):
        return ("JJ",)
    if governor == "BE" and tag in ("VB", "VBN", "VBD"):
        return ("JJ", "VBN", "NN")
    if governor == "BE" and after in ("CC", "IN", "TO", _STOP) and tag in ("NN", "RB"):
        return ("JJ",) if usual == "JJ" or before == "RB" else ("VBG",)
    if tag == "JJ" and after in ("BE", "VBN") and before in (*_NOUNS, "HAVE"):
        return ("RB",)
    if governor == "HAVE" and tag in ("VB", "VBD"):
        return ("VBN",)
    if tag in ("VBG", "VBN") and after not in _OBJECT:
        return ("JJ",) if usual == "JJ" or (before in (_STOP, "RB") and after == "NN") else ()
    takes_object = after in (*_OBJECT, "RP")
    if tag == "NNS" and governor in ("PRP", "WDT"):
        return ("VBZ",)
    if tag == "NNS" and governor in ("NN", NAME) and (takes_object or (mostly_verb and after != _STOP)):
        return ("VBZ",)
    if tag == "NN" and governor in ("NNS", "WDT", _STOP) and (takes_object or mostly_verb):
        return ("VBG", "VB") if takes_object or governor != _STOP else ()
    if tag == "NN" and after not in _NOUNS and (governor == "BE" or (governor == "NN" and after != _STOP)):
        return ("VBG",)
    return ()
