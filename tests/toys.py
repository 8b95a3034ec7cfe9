"""Small victims, tables and problems shared by the tests."""

import csv
import math
import re
import zlib
from random import Random

import msgspec

from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import count
from textattack_hydra.store.records import read_records

TABLE = {
    "good": ["fine", "decent"],
    "great": ["grand", "big"],
    "lovely": ["pretty", "sweet"],
    "little": ["small", "tiny"],
    "film": ["movie", "picture"],
    "dull": ["flat", "good"],
}


def praise(text):
    text = text if isinstance(text, str) else text[-1]
    return len(re.findall(r"\b(good|great|lovely)\b", text.lower()))


def toy_scores(texts):
    """Positive if the text has good, great or lovely, and the surer the more of them it has."""
    return [[0.5, float(praise(text)) + 0.1] for text in texts]


def toy_labels(texts):
    return ["positive" if praise(text) else "negative" for text in texts]


def toy_similarity(original, candidates):
    return [zlib.crc32(text.encode()) / 2**32 for text in candidates]


class Counting:
    """Notes every text that reaches a victim."""

    model = None

    def __init__(self, classify=toy_scores):
        self.classify, self.seen = classify, []

    def __call__(self, texts):
        self.seen += texts
        return self.classify(texts)


class RandomProblem:
    """Each edit shifts a margin by its own amount, with some interplay. Coarse values make ties common."""

    def __init__(self, seed, decision, coarse=False, refuses=False):
        rng = Random(seed)
        self.seed, self.decision, self.coarse, self.refuses = seed, decision, coarse, refuses
        self.sizes = [rng.randrange(4) for _ in range(rng.randrange(1, 7))]
        self.cap = len(self.sizes)
        self.start = -rng.uniform(0.5, 4)
        self.effects = [[0.0] + [rng.gauss(0.3, 1) for _ in range(size)] for size in self.sizes]
        self.asked, self.measured = [], []

    banned = ()

    def _noise(self, purpose, solution):
        return zlib.crc32(repr((self.seed, purpose, solution)).encode()) / 2**32

    def outcome(self, solution):
        if self.refuses and count(solution) and self._noise("refuse", solution) < 0.15:
            return None
        margin = self.start + sum(row[choice] for row, choice in zip(self.effects, solution, strict=True))
        margin += 0.2 * min(count(solution), 1) * self._noise("interplay", solution)
        margin = math.floor(margin) if self.coarse else margin
        success = margin > 0
        if self.decision:
            return Outcome(success, math.inf if success else count(solution))
        return Outcome(success, 1.0 if success else 1 / (1 + math.exp(-margin)), (margin,))

    def likeness(self, solution):
        return round(self._noise("similarity", solution), 1 if self.coarse else 9)

    def allows(self, solution):
        return self.outcome(solution) is not None

    def evaluate(self, solutions):
        self.asked += solutions
        return [self.outcome(solution) for solution in solutions]

    def similarity(self, solutions):
        self.measured += solutions
        return [self.likeness(solution) for solution in solutions]


ROWS = [
    ("a good and lovely little film that we saw", "positive"),
    ("a great film", "positive"),
    ("a dull little film", "negative"),
    ("the film is lovely", "positive"),
    ("it is a little film", "negative"),
    ("a good film, and too long", "negative"),
]
TOY_OPTIONS = {"substitutes": TABLE, "similarity": toy_similarity, "quiet": True, "validator": "off"}


def write_rows(path, rows=ROWS, header=("text", "label")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def records_of(folder):
    """A run's records in a fixed order, without their times."""
    records = [msgspec.to_builtins(record) | {"seconds": None} for record in read_records(folder)]
    return sorted(records, key=lambda record: (record["row"], record["attack"]))


def breaking(count):
    return [(f"a good little film, part {n}", "positive") for n in range(count)]


def holding(count):
    return [(f"it is a little film, part {n}", "negative") for n in range(count)]


WEAK_ROWS = breaking(15) + holding(5)  # the toy keeps a quarter of them


def on_edits(fault, model=toy_scores, rows=WEAK_ROWS):
    """The model, but with `fault` as its answer to every text that is not one of the rows."""
    originals = {text for text, _ in rows}
    return lambda texts: [model([text])[0] if text in originals else fault for text in texts]


class WeighedWords:
    """A victim that adds up its words' weights, with texts and a table of substitutes to go with it."""

    classes = ("no", "yes")

    def __init__(self, seed=0, words=40, bias=0.0):
        rng = Random(0)
        names = ["".join(rng.choices("bdfgklmnprstvz", k=6)) for _ in range(5 * words)]
        self.table = {names[n]: names[words + 4 * n : words + 4 * n + 4] for n in range(words)}
        rng, self.bias = Random(seed), bias
        self.weights = {word: rng.gauss(0, 1) for word in self.table}
        for word, substitutes in self.table.items():
            self.weights |= {new: self.weights[word] + rng.gauss(0, 0.6) for new in substitutes}

    def margin(self, text):
        return self.bias + sum(self.weights.get(word, 0) for word in text.split())

    def __call__(self, texts):
        return [[1 / (1 + math.exp(m)), 1 / (1 + math.exp(-m))] for m in map(self.margin, texts)]

    def rows(self, count, length=12):
        rng = Random(1)
        texts = [" ".join(rng.sample(list(self.table), length)) for _ in range(count)]
        return [(text, self.classes[self.margin(text) > 0]) for text in texts]

    def can_flip(self, text, edits):
        sign = -1 if self.margin(text) > 0 else 1
        gains = [
            max(sign * (self.weights[new] - self.weights[w]) for new in self.table[w]) for w in text.split()
        ]
        return sign * self.margin(text) + sum(sorted(max(gain, 0) for gain in gains)[-edits:]) > 0
