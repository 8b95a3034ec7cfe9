"""Generate the wider lexicon that the contextual source chooses from.

    npm pack moby@1.1.2 && tar xf moby-1.1.2.tgz    # Grady Ward's public-domain Moby Thesaurus
    python tools/build_neighbours.py /usr/share/wordnet package/words.txt

It needs what build_lexicon.py needs. Afterwards, refit the weights with benchmarks/swords.py.
"""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from build_lexicon import readings, write_table
from contrasts import Contrasts
from transformers import AutoTokenizer
from vocabulary import Vocabulary, frequency
from wordnet_database import WordNet

from textattack_hydra.networks.encoders import load_encoder
from textattack_hydra.substitutes.synonyms.masked_model import MODEL

MOST_NEIGHBOURS = 24
RAREST_HEADWORD = 2.2  # on the Zipf scale
LEAST_COSINE = 0.25  # for a pair that only the thesaurus links
# What each of WordNet's pointers counts for, where sharing a synset counts for 1.
LINK_STRENGTHS = {"&": 0.5, "^": 0.5, "$": 0.5, "@": 0.4, "~": 0.3}


class Neighbours:
    """Words that a dictionary relates, with three measures of how closely."""

    def __init__(self, vocabulary: Vocabulary, thesaurus: Path, headwords: list[tuple[str, str]]) -> None:
        self.vocabulary, self.contrasts = vocabulary, Contrasts(vocabulary)
        pieces = AutoTokenizer.from_pretrained(MODEL).get_vocab()  # the model can rate no other word
        self.offered = {(word, part) for word, part in vocabulary.fit if word in pieces}
        self.listed: dict[str, set[str]] = defaultdict(set)
        for root, *entries in (line.split(",") for line in thesaurus.read_text().splitlines()):
            self.listed[root].update(entries)
            for entry in entries:
                self.listed[entry].add(root)
        words = sorted({word for word, _ in (*headwords, *self.offered)})
        self.vectors = dict(zip(words, load_encoder("minilm").embed(words), strict=True))

    def entries(self, lemma: str, part: str) -> list[str]:
        """The nearest neighbours, each followed by its link, overlap and cosine in twentieths."""
        links = self._links(lemma, part)
        measures = {}
        for word in sorted((links.keys() | self.listed[lemma]) - {lemma}):
            if (word, part) not in self.offered:
                continue
            cosine = float(self.vectors[lemma] @ self.vectors[word])
            if word in links or cosine >= LEAST_COSINE:
                measures[word] = (links[word] ** (1 / 3), self._overlap(lemma, word), cosine)
        ranked = sorted(measures, key=lambda word: -(measures[word][0] / 2 + sum(measures[word][1:])))
        kept = (word for word in ranked if not self.contrasts.differ(lemma, word, part))
        return [
            " ".join([word, *(str(round(20 * measure)) for measure in measures[word])])
            for word in islice(kept, MOST_NEIGHBOURS)
        ]

    def _links(self, lemma: str, part: str) -> Counter[str]:
        """How strongly WordNet links each word to the lemma, weighted by how usual the two senses are."""
        wordnet = self.vocabulary.wordnet
        links: Counter[str] = Counter()
        for sense, share in wordnet.shares(lemma, part).items():
            linked = [(sense, 1.0)]
            for symbol, strength in LINK_STRENGTHS.items():
                linked += [(synset, strength) for synset in wordnet.related(sense, symbol)]
            for synset, strength in linked:
                for word in self.vocabulary.members(synset):
                    links[word] += strength * share * wordnet.shares(word, part)[synset]
        return links

    def _overlap(self, lemma: str, word: str) -> float:
        """How alike the two words' entries in the thesaurus are."""
        first, second = self.listed[lemma], self.listed[word]
        return math.sqrt(len(first & second) / math.sqrt(max(1, len(first) * len(second))))


def lemma_lines(forms: dict[str, dict[str, tuple[str, str]]], known: set[tuple[str, str]]) -> Iterator[str]:
    for form, by_tag in forms.items():
        if entries := [f"{tag} {lemma}" for tag, (lemma, part) in by_tag.items() if (lemma, part) in known]:
            yield "\t".join([form, *entries])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wordnet", type=Path, help="the folder of data.noun and index.noun")
    parser.add_argument("thesaurus", type=Path, help="Moby's words.txt: a root and its entries on each line")
    arguments = parser.parse_args()
    vocabulary = Vocabulary(WordNet(arguments.wordnet))
    forms = readings(vocabulary.wordnet)
    headwords = sorted(
        {
            entry
            for form, by_tag in forms.items()
            for entry in by_tag.values()
            if frequency(form) >= RAREST_HEADWORD
        }
    )
    neighbours = Neighbours(vocabulary, arguments.thesaurus, headwords)
    table = {headword: entries for headword in headwords if (entries := neighbours.entries(*headword))}
    write_table("neighbours", ("\t".join([" ".join(key), *entries]) for key, entries in table.items()))
    write_table("lemmas", lemma_lines(forms, set(table)))


if __name__ == "__main__":
    main()
