import math
import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra import HydraText
from textattack_hydra.errors import SetupError
from textattack_hydra.victims.answers import Answer, read_answers
from textattack_hydra.victims.classes import Classes
from toys import TABLE, toy_similarity


def read(reply, names=None):
    return read_answers(reply, len(reply), Classes.declared(names))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ([[0.97, 0.01, 0.01]], [0.97 / 0.99, 0.01 / 0.99, 0.01 / 0.99]),
        ([[-2, 3]], [1 / (1 + math.e**5), 1 / (1 + math.e**-5)]),
        ([[0.8]], [0.2, 0.8]),
        ([0.8], [0.2, 0.8]),
        ([[math.log(0.25), math.log(0.75), -math.inf]], [0.25, 0.75, 0]),
        (torch.tensor([[0.25, 0.75]], dtype=torch.bfloat16), [0.25, 0.75]),
        ([torch.tensor([0.25, 0.75], requires_grad=True)], [0.25, 0.75]),
        (np.array([[0, 30]], dtype=np.float32), [math.exp(-30), 1]),
        ([{"b": 0.75, "A": 0.25}], [0.25, 0.75]),
        ([[{"label": "b", "score": 0.75}, {"label": "a", "score": 0.25}]], [0.25, 0.75]),
    ],
)
def test_scores_are_read_as_probabilities(reply, expected):
    (answer,) = read(reply, "abc"[: len(expected)])
    assert [answer.scores[name] for name in sorted(answer.scores)] == pytest.approx(expected, rel=1e-6, abs=0)
    assert answer.label == "abc"[np.argmax(expected)]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.lists(st.floats(-40, 40) | st.floats(0, 0.6), min_size=3, max_size=3), min_size=1))
def test_a_row_is_read_the_same_whatever_else_is_in_the_batch(rows):
    assert read(np.array(rows)) == [read([row])[0] for row in rows]


def test_labels_are_read_by_name_or_number():
    labels = [answer.label for answer in read(["POS ", "neg", 1, np.int64(0), True, None], ["neg", "pos"])]
    assert labels == ["pos", "neg", "pos", "neg", "pos", None]
    assert read([-1, 1], [-1, 1]) == [Answer("-1"), Answer("1")]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ([[math.nan, 1.0], [0.5, 0.5]], r"finite scores, and got \[nan"),
        (["maybe", "neg"], "It was 'maybe'"),
        ([[0.1, 0.2, 0.7]] * 2, "got 3 scores"),
        ([5, 0], "It was '5'"),
        ([object(), object()], "Expected scores"),
    ],
)
def test_a_wrong_reply_says_what_was_expected_and_what_came(reply, message):
    answer, _ = read_answers(reply, 2, Classes.declared(["neg", "pos"]))
    assert answer.label is None
    assert re.search(message, answer.error.explained)


def test_a_lone_logit_is_not_taken_for_a_probability():
    with pytest.raises(SetupError, match="sigmoid"):
        read([[3.2], [0.3]])


def test_a_model_in_training_mode_is_asked_without_dropout_and_left_as_it_was():
    class Wrapper:
        model = torch.nn.Sequential(torch.nn.Dropout(0.9), torch.nn.Dropout().eval())

        def __call__(self, texts):
            return self.model(torch.tensor([[1.0, 2.0]] * len(texts)))

    attack = HydraText.build(Wrapper(), substitutes=TABLE, similarity=toy_similarity)
    assert attack.attack("good little film", 1).stop_reason == "converged"
    assert [module.training for module in Wrapper.model.modules()] == [True, True, False]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0, 1, 3, "0", "1", "2", "-1", "unknown", "Spam", "spam"])))
def test_a_class_keeps_its_place_whatever_the_model_answers_later(labels):
    answered = [answer.label for answer in read_answers(labels, len(labels), Classes())]
    earlier = Classes().including(answered[:3])
    later = earlier.including(answered)
    assert later.names[: len(earlier.names)] == earlier.names
    assert all(later.find(label).lower() == label.lower() for label in answered)
