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
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim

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
def test_a_multi_label_transformer_is_recognised(build, given, kind, network):
    model = build(network, problem_type="multi_label_classification")
    assert Victim.of(load_classifier(given(kind, model))).multi_label
    assert not Victim.of(load_classifier(given(kind, build(network)))).multi_label


def assert_sigmoid(classifier, model, tokenizer):
    victim = Victim.of(classifier)
    expected = model(**tokenizer(TEXTS[:2], return_tensors="pt")).logits.sigmoid().detach()
    for answers in (victim.ask(TEXTS[:2]), victim.ask_alone(TEXTS[:2])):
        assert {answer.scale for answer in answers} == {"labels"}
        assert_allclose([list(answer.scores.values()) for answer in answers], expected, atol=1e-5)


@pytest.mark.parametrize("kind", [*STOCK, OwnPipeline])
def test_each_label_of_a_transformer_has_its_own_sigmoid(build, tokenizer, given, kind):
    model = build(problem_type="multi_label_classification")
    assert_sigmoid(load_classifier(given(kind, model)), model, tokenizer)


def test_a_checkpoint_that_does_not_say_so_can_be_called_multi_label(build, tokenizer, given):
    model = build()
    assert_sigmoid(load_classifier(given("folder", model), multi_label=True), model, tokenizer)


def test_a_sigmoid_over_several_outputs_is_multi_label(build, tokenizer):
    pipeline = TextClassificationPipeline(model=build(), tokenizer=tokenizer, function_to_apply="sigmoid")
    assert_sigmoid(load_classifier(pipeline), pipeline.model, tokenizer)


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
        RandomForestClassifier(9, random_state=0),
        RidgeClassifier(),
    ],
)
def test_an_estimator_with_several_outputs_gives_the_sets_that_it_predicts(estimator):
    pipeline = make_pipeline(CountVectorizer(), estimator).fit(TEXTS * 3, np.tile(LABELS, (3, 1)))
    answers = Victim.of(load_classifier(pipeline), ["good", "long"]).ask(TEXTS)
    assert [answer.label for answer in answers] == ["good | long", "long", "good", "(none)"]
    assert [[score > 0.5 for score in answer.scores.values()] for answer in answers] == LABELS.tolist()


def test_an_estimator_with_several_classes_in_each_output_is_refused():
    pipeline = make_pipeline(CountVectorizer(), RandomForestClassifier(2)).fit(
        TEXTS, LABELS + LABELS[::-1, ::-1]
    )
    with pytest.raises(SetupError, match="several outputs"):
        load_classifier(pipeline)


def test_textattacks_wrapper_of_such_an_estimator_is_recognised():
    words, estimator = make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression())).fit(
        TEXTS, LABELS
    )
    assert Victim.of(load_classifier(SklearnModelWrapper(estimator, words))).multi_label
