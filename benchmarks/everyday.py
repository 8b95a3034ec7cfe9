"""Rows and models like those that an engineer audits, outside the paper's protocol."""

from functools import cache

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.common import DISTILBERT, FILES, NLI, Remembering
from textattack_hydra.victims.local.load import load_classifier

TRANSFORMERS = {"sst2": DISTILBERT, "snli": NLI}
TEST_FILES = FILES | {"imdb": "imdb/test-long.csv"}
FIRST_SST2_ROW = 500


def later_rows(data, name):
    """The later part of a test file, since the defaults were chosen on the earlier."""
    table = pd.read_csv(data / TEST_FILES.get(name, f"{name}/test.csv"))
    return table[FIRST_SST2_ROW if name == "sst2" else len(table) // 2 :]


def estimator(rows, **features):
    steps = TfidfVectorizer(sublinear_tf=True, **features), LogisticRegression(alpha=0.1, max_iter=200)
    return make_pipeline(*steps).fit(rows["text"], rows["label"])


@cache
def model_of(data, name):
    if name in TRANSFORMERS:
        return Remembering(load_classifier(TRANSFORMERS[name]))
    return load_classifier(estimator(pd.read_csv(next((data / name).glob("train.csv*")))))
