"""What the benchmarks share: where things are, stand-ins that save time, and Markdown tables."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.victims import CACHE

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NLI = "cross-encoder/nli-MiniLM2-L6-H768"
FILES = {
    "mr": "mr/test.csv",
    "imdb": "imdb/test.csv",
    "ag_news": "ag_news/test.csv",
    "sst2": "sst2/dev.csv",
    "snli": "snli/dev.csv",
    "mnli": "mnli/dev.csv",
}
COUNTER_FITTED = "substitutes/counter-fitted-8.json"


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the data folder, laid out as in docs/benchmarks.md")
    arguments.add_argument("--out", type=Path, default=Path("out/benchmarks"), help="runs here are resumed")
    return arguments


class Stopwatch:
    """Wraps a function from a list, adding up its time and keeping the lists that it was given."""

    def __init__(self, function):
        self.function, self.seconds, self.calls = function, 0.0, []

    def __call__(self, items):
        self.calls.append(items)
        seconds, result = timed(self.function, items)
        self.seconds += seconds
        return result


def timed(function, *arguments, **keywords):
    began = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - began, result


def shown(estimate, scale=1, decimals=1):
    return "n/a" if estimate["value"] is None else f"{estimate['value'] * scale:,.{decimals}f}"


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def averaging_encoder():
    """The folder of an encoder that averages MiniLM's word-piece vectors.

    Against a victim that answers in 0.1 ms, MiniLM itself would take 95% of the time.
    """
    folder = CACHE.parent / "averaged-minilm"
    if not folder.exists():
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import StaticEmbedding

        from textattack_hydra.networks.encoders import load_encoder

        minilm = load_encoder("minilm")
        vectors = minilm.model.get_input_embeddings().weight.detach().clone()
        SentenceTransformer(modules=[StaticEmbedding(minilm.tokenizer, vectors)]).save(str(folder))
    return str(folder)


class Remembering:
    """Spares a slow model the texts that another attack has asked about. Each attack still pays for them."""

    def __init__(self, classifier, answers=None):
        self.classifier, self.classes = classifier, classifier.classes
        self.answers = {} if answers is None else answers

    def __call__(self, inputs):
        if fresh := [text for text in dict.fromkeys(inputs) if repr(text) not in self.answers]:
            self.answers.update(zip(map(repr, fresh), self.classifier(fresh).tolist(), strict=True))
        return np.array([self.answers[repr(text)] for text in inputs])
