"""Pairs of related words that cannot stand for each other, although a language model rates them well."""

import re
from functools import cache

from vocabulary import Vocabulary, clash, plural_frequency
from wordnet_database import Synset

from textattack_hydra.substitutes.english.inflection import spellings

KNOWN_SENSE, USUAL_SENSE = 0.04, 0.2  # as shares of a word's uses
NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "non", "mis")
# WordNet's files of animals, body parts, food, natural objects, people, plants, quantities, substances and
# times. A thesaurus lists their fellows (winter under summer), which name something else.
DEFINITE_TOPICS = {5, 8, 13, 17, 18, 20, 23, 27, 28}
ARTIFACTS = 6
# WordNet's sentence frames for verbs.
WITH_OBJECT = {5, 8, 9, 10, 11, 14, 15, 16, 17, 18, 19, 20, 21, 24, 25, 30, 31}
WITHOUT_OBJECT = {1, 2, 3, 4, 12, 13, 22, 23, 27}
WITH_CLAUSE = {26, 28, 29, 32, 33, 34}


class Contrasts:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.wordnet = vocabulary, vocabulary.wordnet
        self._usual_senses = cache(self._find_usual_senses)

    def differ(self, lemma: str, word: str, part: str) -> bool:
        return (
            self._are_opposed(lemma, word, part)
            or self._are_opposed(word, lemma, part)
            or clash(lemma, word, part)
            or self._name_different_things(lemma, word, part)
            or (part == "NOUN" and _loses_count(lemma, word))
            or (part == "VERB" and self._take_different_complements(lemma, word))
        )

    def _find_usual_senses(self, lemma: str, part: str) -> list[Synset]:
        shares = self.wordnet.shares(lemma, part).items()
        return [sense for rank, (sense, share) in enumerate(shares) if rank == 0 or share >= USUAL_SENSE]

    def _are_opposed(self, lemma: str, word: str, part: str) -> bool:
        negated = [prefix + lemma for prefix in NEGATING_PREFIXES]
        return word in negated or word in self.vocabulary.opposites(lemma, part)

    def _name_different_things(self, lemma: str, word: str, part: str) -> bool:
        senses, others = self._usual_senses(lemma, part), self._usual_senses(word, part)
        shares = self.wordnet.shares(lemma, part)
        if any(word in sense.words and share >= KNOWN_SENSE for sense, share in shares.items()):
            return False
        if part != "NOUN":
            return self._is_colour_or_direction(lemma, part) and self._is_colour_or_direction(word, part)
        kinds, other_kinds = self._kinds(senses), self._kinds(others)
        if not kinds.isdisjoint(others):
            return False
        if senses[0].topic in DEFINITE_TOPICS:
            # WordNet files "guy" as a kind of man, but it is only another way to say it.
            return other_kinds.isdisjoint(senses) or "informal" not in others[0].gloss
        return senses[0].topic == others[0].topic == ARTIFACTS and not kinds.isdisjoint(other_kinds)

    def _kinds(self, senses: list[Synset]) -> set[Synset]:
        return {kind for sense in senses for kind in self.wordnet.related(sense, "@")}

    def _is_colour_or_direction(self, lemma: str, part: str) -> bool:
        senses = self.wordnet.senses[lemma, part]
        heads = {head.words[0] for sense in senses for head in self.wordnet.related(sense, "&")}
        return bool(
            heads & {"chromatic", "achromatic"}
            or re.match("north|south|east|west|black|white|colou?red", lemma)
        )

    def _take_different_complements(self, lemma: str, word: str) -> bool:
        """Whether the substitute is all but never used as the verb mostly is: "await" for "wait"."""
        return any(
            self._share_of(lemma, frames) > 0.7 and self._share_of(word, frames | WITH_CLAUSE) < 0.1
            for frames in (WITH_OBJECT, WITHOUT_OBJECT)
        )

    def _share_of(self, verb: str, frames: set[int]) -> float:
        return sum(
            share for sense, share in self.wordnet.shares(verb, "VERB").items() if sense.frames & frames
        )


def _loses_count(lemma: str, word: str) -> bool:
    """Whether "a" can go before the noun but not before its substitute, as in "a news" or "a cheating"."""
    is_mass = plural_frequency(word) < -1.5 or spellings(word, "NNS")[:1] in ((), (word,))
    is_gerund = word.endswith("ing") and word.startswith(lemma[:-1])
    return plural_frequency(lemma) > -1.2 and (is_mass or is_gerund)
