import os
import subprocess
import sys

import joblib
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from textattack.models.wrappers import HuggingFaceModelWrapper
from transformers import TextClassificationPipeline

from textattack_hydra.victims.local.load import load_classifier, weights_fingerprint
from toys import ROWS, toy_scores

TEXTS, LABELS = zip(*ROWS, strict=True)
PRINT_DIGESTS = """
import joblib, sys
from textattack_hydra.victims.local.state import estimator_digest
print(*map(estimator_digest, joblib.load(sys.argv[1])))
"""


def fingerprint(model):
    return weights_fingerprint(load_classifier(model))


def fitted(estimator, labels=LABELS, **options):
    return make_pipeline(TfidfVectorizer(stop_words=["it", "we"], **options), estimator).fit(TEXTS, labels)


def test_a_transformers_fingerprint_follows_what_decides_its_answers(build, tokenizer, save):
    classifier = load_classifier(save(build(), tokenizer))
    first = weights_fingerprint(classifier)
    classifier(["a good film"])
    assert first == weights_fingerprint(classifier) == weights_fingerprint(classifier.original)
    assert first == fingerprint(save(build(), tokenizer, name="moved"))
    retrained = build()
    retrained.classifier.bias.data += 1
    others = [fingerprint(save(model, tokenizer)) for model in (retrained, build(hidden_act="relu"))]
    tokenizer.add_tokens(["fine"])
    others.append(fingerprint(save(build(), tokenizer)))
    for settings in ({}, {"max_length": 8}):
        others.append(fingerprint(TextClassificationPipeline(model=build(), tokenizer=tokenizer, **settings)))
    others += [fingerprint(HuggingFaceModelWrapper(build(kind), tokenizer)) for kind in ("bert", "gpt2")]
    assert len({first, *others} - {None}) == 8


def test_an_estimators_fingerprint_is_the_same_in_another_process(tmp_path):
    kinds = [LogisticRegression(), SGDClassifier(), SVC(), RandomForestClassifier(2)]
    estimators = [*map(fitted, kinds), fitted(CalibratedClassifierCV(LinearSVC(), cv=2))]
    joblib.dump(estimators, tmp_path / "models.joblib")
    for estimator in estimators:
        estimator.predict(TEXTS)
    command = [sys.executable, "-c", PRINT_DIGESTS, tmp_path / "models.joblib"]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert printed.split() == list(map(fingerprint, estimators))
    assert fingerprint(fitted(LogisticRegression(), LABELS[::-1])) not in [None, *printed.split()]


@pytest.mark.parametrize("kind", ["function", "preprocessor", "pipeline", "wrapper", "hook"])
def test_the_users_own_code_has_no_fingerprint(build, tokenizer, kind):
    model = build()
    if kind == "hook":
        model.classifier.register_forward_hook(lambda _, __, logits: -logits)
    given = {
        "function": toy_scores,
        "preprocessor": fitted(LogisticRegression(), preprocessor=lambda text: text),
        "pipeline": type("Own", (TextClassificationPipeline,), {})(model=model, tokenizer=tokenizer),
        "wrapper": type("Own", (HuggingFaceModelWrapper,), {})(model, tokenizer),
        "hook": HuggingFaceModelWrapper(model, tokenizer),
    }
    assert fingerprint(given[kind]) is None
