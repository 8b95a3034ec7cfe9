"""How often `--baseline` fails a retraining that differs only by seed, and a router that lost an intent."""

import warnings
from collections import Counter
from difflib import SequenceMatcher
from random import Random

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier

from benchmarks.common import parser, print_table
from textattack_hydra import audit

EPOCHS = 5  # few, so that the order of the rows, which the seed decides, shows in the model


def similarity(original, candidates):
    return [SequenceMatcher(None, original, text).quick_ratio() for text in candidates]


class Router:
    def __init__(self, training, seed):
        self.words = TfidfVectorizer(sublinear_tf=True)
        self.weights = SGDClassifier("log_loss", alpha=1e-5, max_iter=EPOCHS, tol=None, random_state=seed)
        self.weights.fit(self.words.fit_transform(training["text"]), training["label"])
        self.weights.coef_ = np.asfortranarray(self.weights.coef_)  # or each call copies them
        self.classes = list(self.weights.classes_)

    def __call__(self, texts):
        return self.weights.predict_proba(self.words.transform(texts))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=200)
    arguments.add_argument("--seeds", type=int, default=20)
    arguments.add_argument("--intents", type=int, default=5)
    given = arguments.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    training, test = pd.read_csv(given.data / "banking77/train.csv.gz"), given.data / "banking77/test.csv"
    out, common = given.out / "baseline", {"similarity": similarity, "quiet": True}
    first = Router(training, 0)
    settings = {"substitutes": "wordnet", "validator": "off"}
    audit(test, first, out / "first", rows=given.rows, **settings, **common)
    texts = list(pd.read_csv(test)["text"])
    outcomes = {}

    def gate(kind, name, router):
        verdict = audit(test, router, out / name, baseline=out / "first", **common)["verdict"]
        answers = (np.array(each.classes)[each(texts).argmax(1)] for each in (first, router))
        differing = np.mean(np.not_equal(*answers))
        print(
            f"{name}: {differing:.1%} of answers differ; {verdict['outcome']}: {verdict['reason']}",
            flush=True,
        )
        outcomes.setdefault(kind, Counter())[verdict["outcome"]] += 1

    gate("the same model", "same", first)
    for intent in Random(0).sample(first.classes, given.intents):
        gate("one intent removed", f"without-{intent}", Router(training[training["label"] != intent], 0))
    for seed in range(1, given.seeds + 1):
        gate("another seed", f"seed-{seed}", Router(training, seed))
    kinds = ["passed", "weak", "broken"]
    print_table(
        ["new model", *kinds], [[name, *(tally[k] for k in kinds)] for name, tally in outcomes.items()]
    )


if __name__ == "__main__":
    main()
