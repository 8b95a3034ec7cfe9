import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from textattack.models.wrappers import HuggingFaceModelWrapper, SklearnModelWrapper
from transformers import TextClassificationPipeline

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.local.load import load_classifier, without_needless_padding

TEXTS = ["a good film", "a dull film", "good", "dull"]
LABELS = np.array([[1, 1], [0, 1], [1, 0], [0, 0]])


class OwnWrapper(HuggingFaceModelWrapper):
    pass


class OwnPipeline(TextClassificationPipeline):
    pass


@pytest.fixture
def given(tokenizer, save):
    def as_kind(kind, model):
        return save(model, tokenizer) if kind == "folder" else kind(model=model, tokenizer=tokenizer)

    return as_kind


STOCK = ["folder", TextClassificationPipeline, HuggingFaceModelWrapper]


@pytest.mark.parametrize("network", ["bert", "gpt2"])
@pytest.mark.parametrize("kind", [*STOCK, OwnPipeline, OwnWrapper])
def test_a_multi_label_transformer_is_refused(build, given, kind, network):
    with pytest.raises(SetupError, match="is multi-label"):
        load_classifier(given(kind, build(network, problem_type="multi_label_classification")))


def test_a_sigmoid_over_several_outputs_is_refused(build, tokenizer):
    pipeline = TextClassificationPipeline(model=build(), tokenizer=tokenizer, function_to_apply="sigmoid")
    with pytest.raises(SetupError, match="is multi-label"):
        without_needless_padding(pipeline, 32)


@pytest.mark.parametrize("kind", STOCK)
def test_a_regression_is_refused(build, given, kind):
    with pytest.raises(SetupError, match="is a regression"):
        load_classifier(given(kind, build(num_labels=1, problem_type="regression")))


@pytest.mark.parametrize("problem", [None, "multi_label_classification"])
@pytest.mark.parametrize("kind", STOCK)
def test_one_sigmoid_output_is_a_classifier(build, tokenizer, given, kind, problem):
    model = build(num_labels=1, problem_type=problem)
    classifier = load_classifier(given(kind, model))
    expected = model(**tokenizer(TEXTS[:2], return_tensors="pt")).logits.sigmoid().detach()
    assert_allclose([classifier(TEXTS[:2]), classifier.original(TEXTS[:2])], [expected] * 2, atol=1e-5)


@pytest.mark.parametrize(
    "estimator",
    [
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(LogisticRegression()),
        ClassifierChain(LogisticRegression()),
        RandomForestClassifier(2),
        RidgeClassifier(),
    ],
)
def test_an_estimator_with_several_outputs_is_refused(estimator):
    pipeline = make_pipeline(CountVectorizer(), estimator).fit(TEXTS, LABELS)
    with pytest.raises(SetupError, match="is multi-label"):
        load_classifier(pipeline)(TEXTS)


def test_textattacks_wrapper_of_such_an_estimator_is_refused():
    words, estimator = make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression())).fit(
        TEXTS, LABELS
    )
    with pytest.raises(SetupError, match="is multi-label"):
        load_classifier(SklearnModelWrapper(estimator, words))
