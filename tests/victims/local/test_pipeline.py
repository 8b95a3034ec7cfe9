import numpy as np
import pytest
from numpy.testing import assert_allclose
from transformers import TextClassificationPipeline

from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.local.training import fine_tune
from textattack_hydra.victims.victim import Victim

LONG = "a good film " * 4 + "dull " * 20
TEXTS = ["good", "a dull film", LONG]
NAMES = {0: "neg", 1: "pos"}


def scores_of(pipeline, inputs):
    rankings = pipeline(inputs, top_k=None, function_to_apply="softmax")
    return [[item["score"] for item in sorted(items, key=lambda item: item["label"])] for items in rankings]


@pytest.mark.parametrize(
    ("settings", "is_unwrapped"),
    [
        ({}, True),
        ({"max_length": 8}, True),
        ({"truncation": True}, True),
        ({"max_length": 8, "truncation": True, "padding": "max_length"}, True),
        ({"max_length": 8, "padding": True}, True),
        ({"function_to_apply": "none", "top_k": 1}, True),
        ({"add_special_tokens": False}, False),
        ({"max_length": 8, "truncation": "only_first"}, False),
    ],
)
def test_a_pipelines_settings_are_kept(build, tokenizer, settings, is_unwrapped):
    tokenizer.model_max_length = 16
    pipeline = TextClassificationPipeline(model=build(id2label=NAMES), tokenizer=tokenizer, **settings)
    classifier = load_classifier(pipeline)
    assert isinstance(classifier, TransformerClassifier) == is_unwrapped
    for asked in (classifier, getattr(classifier, "original", classifier)):
        assert (asked.classes, asked.model) == (["neg", "pos"], pipeline.model)
        assert_allclose(asked(TEXTS), scores_of(pipeline, TEXTS), atol=1e-5)
        pair = scores_of(pipeline, [{"text": "good", "text_pair": "a film"}])
        assert_allclose(asked([("good", "a film")]), pair, atol=1e-5)


def test_a_text_on_which_the_pipeline_would_raise_is_cut(build, tokenizer, own_scores):
    model = build(max_position_embeddings=12)
    pipeline = TextClassificationPipeline(model=model, tokenizer=tokenizer)
    with pytest.raises(RuntimeError):
        pipeline(LONG)
    classifier, expected = load_classifier(pipeline), own_scores(model, TEXTS, truncation=True, max_length=12)
    assert_allclose([classifier(TEXTS), classifier.original(TEXTS)], [expected] * 2, atol=1e-5)


def by_threshold(outputs):
    return {"label": "pos" if outputs["logits"].softmax(1)[0, 1] > 1e-9 else "neg", "score": 0.5}


class Wary(TextClassificationPipeline):
    def postprocess(self, outputs):
        return by_threshold(outputs)


@pytest.mark.parametrize("kind", [Wary, TextClassificationPipeline])
def test_a_pipelines_own_postprocess_decides(build, tokenizer, own_scores, kind):
    model = build(id2label=NAMES)
    model.classifier.bias.data[0] += 8
    pipeline = kind(model=model, tokenizer=tokenizer)
    if kind is not Wary:
        pipeline.postprocess = by_threshold
    assert not own_scores(model, TEXTS).argmax(axis=1).any()
    assert [answer.label for answer in Victim.of(load_classifier(pipeline)).ask(TEXTS)] == ["pos"] * 3


def test_a_pipelines_own_preprocess_is_used_and_its_scores_are_kept(build, tokenizer, own_scores):
    class Softening(TextClassificationPipeline):
        def preprocess(self, text):
            return super().preprocess(text.replace("dull", "good"))

    classifier = load_classifier(Softening(model=build(), tokenizer=tokenizer))
    assert_allclose(classifier(["dull film"]), own_scores(build(), ["good film"]), atol=1e-5)


def test_a_tuned_copy_keeps_the_pipelines_length(build, tokenizer, tmp_path):
    pipeline = TextClassificationPipeline(model=build(), tokenizer=tokenizer, max_length=8, truncation=True)
    classifier = load_classifier(pipeline)
    fine_tune(
        classifier,
        [("good", [0.0, 1.0])],
        False,
        tmp_path / "tuned",
        True,
        num_train_epochs=1,
        learning_rate=0.0,
    )
    assert np.allclose(load_classifier(tmp_path / "tuned")(TEXTS), classifier(TEXTS), atol=1e-5)
    assert tokenizer.model_max_length > 8
