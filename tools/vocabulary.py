"""Which of WordNet's words are fit to be substitutes, and which pairs of them are opposed."""

import re
from functools import cache

from textblob.en import lexicon as brill_lexicon
from textblob.en import sentiment
from wordfreq import zipf_frequency
from wordnet_database import FILES, Synset, WordNet

from textattack_hydra.substitutes.english.function_words import FUNCTION_WORDS
from textattack_hydra.substitutes.english.inflection import spellings

# Frequencies are on the Zipf scale: 3 is once in a million words, and 2 once in ten million.
RAREST_SUBSTITUTE = 2.5

# The commonest tags that a substitute may have. "Best" is not a plain adjective, nor "guts" a singular.
_USUAL_TAGS = {
    "NOUN": {"NN", "VB"},
    "VERB": {"VB", "NN", "JJ", "IN"},
    "ADJ": {"JJ", "VBN", "VBG", "VBD"},
    "ADV": {"RB"},
}
_OFFENSIVE_USAGES = {"ethnic_slur", "obscenity", "disparagement"}
_OFFENSIVE_GLOSS = re.compile(
    r"\b(offensive|obscene|vulgar|derogatory|disparaging|pejorative|insulting) (terms?|names?|words?|slang)"
    r"|ethnic slur|\((offensive|vulgar|derogatory|pejorative)|used (disparagingly|offensively)"
    r"|sexual intercourse|prostitut|homosexual|subnormal intelligence|informal terms? for a \(young\) woman"
    r"|male reproductive|male organ|sex organ|striptease|part of the human body that you sit on"
)
# Words that give offence although WordNet does not mark them, or marks only a rare sense.
_OFFENSIVE_WORDS = re.compile(
    r".*(fuck|shit|nigg|bitch|whore|slut|damn|piss|asshole|bastard).*|ejaculat.*|masturbat.*|retard.*|cripple.*|negr.*|crap.*"
    r"|(ass|arse|cock|dick|prick|pussy|tit|boob|booby|cunt|twat|fag|faggot|fagot|dyke|dike|queer|gay|homo|coon"
    r"|chink|spook|spade|gyp|gypsy|gipsy|jew|squaw|midget|spastic|mongoloid|tranny|sissy|pansy|fairy|wench|hussy"
    r"|bugger|sod|screw|rape|cum|darky|coolie|colou?red|oriental|mulatto|jackass|butt|horny|half-assed|frigging"
    r"|puss|pecker|poof|wank|turd|fart|snatch|tart|bimbo|cretin|moron|imbecile|halfwit|honky|redneck|cracker)"
)


@cache
def frequency(word: str) -> float:
    return zipf_frequency(word, "en")


class Vocabulary:
    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self._offensive_senses = set(filter(self._is_offensive, wordnet.synsets.values()))
        self.fit = {entry for entry in wordnet.senses if self._is_fit(*entry)}
        self.adjective_of = {
            adverb: adjective
            for adjective, part in wordnet.senses
            if part == "ADJ" and (adverb := _regular_adverb(adjective), "ADV") in wordnet.senses
            if any(
                adjective in root.words for root in wordnet.related(wordnet.senses[adverb, "ADV"][0], "\\")
            )
        }
        self.adverb_of = {root: word for word, root in self.adjective_of.items() if (word, "ADV") in self.fit}

    def members(self, synset: Synset) -> list[str]:
        """The words of a synset that may be offered."""
        if synset in self._offensive_senses:
            return []
        return [word for word in synset.words if (word, synset.part) in self.fit]

    def opposites(self, lemma: str, part: str) -> set[str]:
        """The words that are opposed to any sense of the lemma."""
        senses = self.wordnet.senses[lemma, part]
        # A satellite adjective has no antonym of its own, but that of the adjective it is similar to.
        similar = [head for sense in senses for head in self.wordnet.related(sense, "&")]
        antonyms = [antonym for sense in senses + similar for antonym in self.wordnet.related(sense, "!")]
        return {word for antonym in antonyms for word in antonym.words}

    def _is_offensive(self, synset: Synset) -> bool:
        usages = {usage.words[0] for usage in self.wordnet.related(synset, ";u")}
        return bool(usages & _OFFENSIVE_USAGES or _OFFENSIVE_GLOSS.search(synset.gloss.partition('"')[0]))

    def _is_fit(self, lemma: str, part: str) -> bool:
        if not re.fullmatch("[a-z]{3,}|go", lemma) or frequency(lemma) < RAREST_SUBSTITUTE:
            return False
        tag = brill_lexicon.get(lemma, "").replace("VBP", "VB")
        if lemma in FUNCTION_WORDS or (tag and tag not in _USUAL_TAGS[part]):
            return False
        if _OFFENSIVE_WORDS.fullmatch(lemma):
            return False
        senses = self.wordnet.senses[lemma, part]
        uses = {other: sum(self.wordnet.uses(lemma, other).values()) for other in FILES}
        return (
            senses[0] not in self._offensive_senses
            and lemma in senses[0].words  # otherwise it is chiefly a name, which WordNet capitalises
            and uses[part] >= 0.1 * sum(uses.values())  # a reader would take it for another part of speech
        )


def _regular_adverb(adjective: str) -> str:
    for ending, replacement in (("ic", "ically"), ("ble", "bly"), ("y", "ily")):
        if adjective.endswith(ending):
            return adjective.removesuffix(ending) + replacement
    return f"{adjective}ly"


def clash(lemma: str, substitute: str, part: str) -> bool:
    """Whether praise turns into blame or back, or one noun is counted and the other is not."""
    if part == "NOUN":
        rarer, commoner = sorted(map(plural_frequency, (lemma, substitute)))
        if rarer < -2 and commoner > -0.8:
            return True
    if lemma not in sentiment or substitute not in sentiment:
        return False
    old, new = (sentiment[word][None][0] for word in (lemma, substitute))  # polarities, from -1 to 1
    return bool(old * new < -0.03 or (abs(new) - abs(old) >= 0.65 and new < 0))


@cache
def plural_frequency(noun: str) -> float:
    """How much commoner a noun's plural is than its singular, in powers of ten."""
    plurals = spellings(noun, "NNS")
    return frequency(plurals[0]) - frequency(noun) if plurals else -1
