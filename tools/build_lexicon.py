"""Generate the package's tables from WordNet 3.0.

apt-get install wordnet-base && pip install wordfreq
python tools/build_lexicon.py /usr/share/wordnet
"""

import argparse
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from textblob.en import lexicon as brill_lexicon
from vocabulary import Vocabulary, clash, frequency
from wordnet_database import WordNet, licence

from textattack_hydra.substitutes.english.inflection import TAGS, inflect_like, spellings
from textattack_hydra.substitutes.english.lexicon import DATA
from textattack_hydra.substitutes.english.phrases import LONGEST_PHRASE

MOST_SYNONYMS = 10
# As shares of a word's uses. A reader takes a substitute in its own usual senses, so it needs more.
RARE_SENSE, MAIN_SENSE = 0.03, 0.12
SUBSTITUTE_SENSE, LINKED_SUBSTITUTE_SENSE = 0.13, 0.25
LINKS = ("&", "^", "$", "@")  # WordNet's pointers for similar to, see also, verb group and hypernym
BROADEST_LINK = {"NOUN": 900, "VERB": 300}  # in kinds below it: "quality" and "change" say too little
ATTESTED = 3  # uses in WordNet's tagged corpus
RAREST_FORM = 1.5  # on the Zipf scale
# Idioms that WordNet lacks, or lists under another part of speech.
EXTRA_IDIOMS = (
    "next to,in order,according to,due to,used to,supposed to,lots of,instead of,no matter,as long as"
)


def synonyms(vocabulary: Vocabulary, lemma: str, part: str) -> list[str]:
    """The words that share a sense with the lemma or lie next to a main sense of it, most usual first."""
    wordnet = vocabulary.wordnet
    scores: Counter[str] = Counter()
    for sense, share in wordnet.shares(lemma, part).items():
        if share < RARE_SENSE or lemma not in sense.words:
            continue
        linked = wordnet.related(sense, *LINKS) if share >= MAIN_SENSE else []
        linked = [other for other in linked if wordnet.breadth(other) <= BROADEST_LINK.get(part, 0)]
        for synset, closeness in [(sense, 1.0), *((other, 0.15 / len(linked) ** 0.5) for other in linked)]:
            for word in vocabulary.members(synset):
                if not reads_as(wordnet, word, part):
                    continue
                own_share = wordnet.shares(word, part)[synset]
                if own_share >= (SUBSTITUTE_SENSE if synset is sense else LINKED_SUBSTITUTE_SENSE):
                    scores[word] += closeness * share * own_share**0.5 * 2 ** frequency(word)
    found = [word for word, _ in scores.most_common()]
    if part == "ADV" and (adjective := vocabulary.adjective_of.get(lemma)):
        adverbs = map(vocabulary.adverb_of.get, synonyms(vocabulary, adjective, "ADJ"))
        found += [adverb for adverb in adverbs if adverb]
    excluded = vocabulary.opposites(lemma, part) | {lemma}
    return [word for word in found if word not in excluded and not clash(lemma, word, part)]


def reads_as(wordnet: WordNet, word: str, part: str) -> bool:
    """False for "compassionate" as a verb: chiefly another part of speech, and seldom seen as this one."""
    usual = brill_lexicon.get(word, "")[:2]
    return usual in ("", TAGS[part][0]) or sum(wordnet.counts[word, part].values()) >= ATTESTED


def readings(wordnet: WordNet) -> dict[str, dict[str, tuple[str, str]]]:
    """For each form and each tag that it can have, commonest first: the likeliest lemma behind it."""
    uses = {
        (lemma, part): sum(wordnet.uses(lemma, part).values())
        for (lemma, part), senses in wordnet.senses.items()
        if re.fullmatch("[a-z][a-z-]+", lemma) and any(lemma in sense.words for sense in senses)
    }
    found: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for lemma, part in sorted(uses, key=uses.__getitem__, reverse=True):
        for tag in TAGS[part]:
            for form in spellings(lemma, tag):
                if frequency(form) >= RAREST_FORM:
                    found[form].setdefault(tag, (lemma, part))
    return found


def synonym_lines(vocabulary: Vocabulary) -> Iterator[str]:
    for form, by_tag in readings(vocabulary.wordnet).items():
        entries = []
        for tag, (lemma, part) in by_tag.items():
            inflected = (inflect_like(word, form, lemma, tag) for word in synonyms(vocabulary, lemma, part))
            usual = [
                word for word in dict.fromkeys(inflected) if word and frequency(word) >= 2 and word != form
            ]
            entries.append(" ".join([tag, *usual[:MOST_SYNONYMS]]))
        yield "\t".join([form, *entries])


def phrase_lines(wordnet: WordNet) -> Iterator[str]:
    parts = {}
    for lemma, part in wordnet.senses:
        words = lemma.split("_")
        if words[0] == "be" or words[-1] in ("and", "a", "the"):  # "is quiet" and "good and" seldom are
            continue
        if 1 < len(words) <= LONGEST_PHRASE and all(
            word.isalpha() and frequency(word) >= 2 for word in words
        ):
            head = 0 if part == "VERB" else len(words) - 1
            for tag in TAGS[part] if part in ("NOUN", "VERB") else TAGS[part][:1]:
                for form in spellings(words[head], tag):
                    parts[" ".join([*words[:head], form, *words[head + 1 :]])] = part
    parts |= dict.fromkeys(EXTRA_IDIOMS.split(","), "ADV")
    return (f"{phrase}\t{part}" for phrase, part in parts.items())


def write_table(name: str, lines: Iterator[str]) -> None:
    path = DATA / f"{name}.tsv.xz"
    path.write_bytes(lzma.compress("".join(f"{line}\n" for line in sorted(lines)).encode()))
    print(f"{path.name}: {path.stat().st_size // 1024} KiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wordnet", type=Path, help="the folder of data.noun and index.noun")
    folder = parser.parse_args().wordnet
    vocabulary = Vocabulary(WordNet(folder))
    write_table("synonyms", synonym_lines(vocabulary))
    write_table("phrases", phrase_lines(vocabulary.wordnet))
    (DATA / "WORDNET-LICENSE.txt").write_text(licence(folder))


if __name__ == "__main__":
    main()
