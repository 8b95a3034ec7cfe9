from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim

TEXTS, LABELS = ["a good film", "a dull film"], ["pos", "neg"]


def fitted(kind):
    return kind([("words", CountVectorizer()), ("bayes", MultinomialNB())]).fit(TEXTS, LABELS)


def test_a_split_pipeline_and_its_original_give_the_pipelines_answers():
    pipeline = fitted(Pipeline)
    classifier = load_classifier(pipeline)
    assert classifier.original.estimator is pipeline
    for asked in (classifier, classifier.original):
        answers = Victim.of(asked).ask(TEXTS)
        assert [answer.label for answer in answers] == LABELS
        assert_allclose([list(answer.scores.values()) for answer in answers], pipeline.predict_proba(TEXTS))


def test_a_subclass_keeps_its_own_predict():
    class Contrary(Pipeline):
        def predict(self, texts):
            return self.classes_[self.predict_proba(texts).argmin(axis=1)]

    answers = Victim.of(load_classifier(fitted(Contrary))).ask(TEXTS)
    assert [answer.label for answer in answers] == ["neg", "pos"]
