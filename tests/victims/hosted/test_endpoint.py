import pytest
from servers import serve

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.victims.hosted.endpoint import Endpoint
from textattack_hydra.victims.hosted.options import RemoteOptions

RANKING = [{"label": "spam", "score": 0.75}, {"label": "ham", "score": 0.25}]
NAMED = {"ham": 0.25, "spam": 0.75}
CLASSES = {"classes": ("ham", "spam")}


def ask(reply, inputs, **options):
    with serve(lambda request: reply) as server:
        return Endpoint(server.url, RemoteOptions(**options))(inputs), server.requests[0].json


@pytest.mark.parametrize(
    ("inputs", "options", "body"),
    [
        (['a "é" {x}'], {}, {"text": 'a "é" {x}'}),
        ([("a", "b")], {}, {"text": "a", "text_pair": "b"}),
        (["a"], {"request_batch": 8}, {"texts": ["a"]}),
        ([("a", "b")], {"request_batch": 8}, {"texts": ["a"], "text_pairs": ["b"]}),
        (
            [("a", "b")],
            {"request_field": "in.one", "pair_field": "in.two", "request_json": '{"in": {"k": 2}}'},
            {"in": {"one": "a", "two": "b", "k": 2}},
        ),
    ],
)
def test_the_request_has_the_chosen_shape(inputs, options, body):
    assert ask(["spam"], inputs, **options) == (["spam"], body)


def test_one_field_cannot_hold_both_texts():
    with pytest.raises(SetupError, match="set twice"):
        ask("spam", [("a", "b")], request_field="in", pair_field="in.second")


def test_batches_are_cut_to_size_and_answered_in_order():
    with serve(lambda request: {"labels": request.json["texts"]}) as server:
        assert Endpoint(server.url, RemoteOptions(request_batch=2))(list("abcde")) == list("abcde")
    assert sorted(len(request.json["texts"]) for request in server.requests) == [1, 2, 2]


@pytest.mark.parametrize(
    ("reply", "options", "answer"),
    [
        ({"label": "spam", "score": 0.9}, {}, "spam"),
        ({"prediction": 2.0}, {}, 2),
        ({"predictions": [1]}, {}, 1),
        ({"label": None}, {}, None),
        ({"result": True}, {}, 1),
        ({"score": 1}, {}, [1.0]),
        ({"logits": [-2, 3]}, {}, [-2.0, 3.0]),
        (NAMED, {}, NAMED),
        ([RANKING], {}, NAMED),
        ([RANKING[:1]], {}, "spam"),
        ({"labels": ["spam", "ham"], "scores": [0.75, 0.25]}, {}, NAMED),
        ({"label": "Spam", "scores": NAMED}, {}, NAMED),
        ({"label": "spam", "probabilities": [0.25, 0.75]}, {}, "spam"),
        ({"label": 1, "probabilities": [0.25, 0.75]}, CLASSES, NAMED),
        ({"a": [{"verdict": "spam"}]}, {"response_path": "a.0.verdict"}, "spam"),
    ],
)
def test_the_usual_replies_are_understood(reply, options, answer):
    (found,), _ = ask(reply, ["a"], **options)
    assert (found, type(found)) == (answer, type(answer))


@pytest.mark.parametrize(
    ("reply", "options", "answers"),
    [
        ([RANKING, RANKING], {}, [NAMED, NAMED]),
        ([RANKING], {}, ["spam", "ham"]),
        ({"predictions": [[0.1, 0.9], [1, 0]]}, {}, [[0.1, 0.9], [1.0, 0.0]]),
        ({"labels": ["spam", "ham"], "scores": [0.9, 0.8]}, {}, ["spam", "ham"]),
        ({"labels": ["ham", "spam"], "scores": [[0.1, 0.9], [0.9, 0.1]]}, {}, [[0.1, 0.9], [0.9, 0.1]]),
        ({"results": [{"label": "a"}, {"label": "b"}]}, {}, ["a", "b"]),
        ({"x": [{"y": "a"}, {"y": "b"}]}, {"response_path": "x.y"}, ["a", "b"]),
    ],
)
def test_the_usual_batch_replies_are_understood(reply, options, answers):
    assert ask(reply, ["a", "b"], request_batch=2, **options)[0] == answers


def test_the_class_that_the_service_states_wins_over_its_scores():
    (scores,), _ = ask({"label": "ham", "scores": NAMED}, ["a"])
    assert scores["ham"] > scores["spam"]
    assert sum(scores.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        ({"error": "overloaded", "label": "ham"}, {}),
        ({"status": "loading"}, {}),
        ({"verdict": "ham", "score": 0.9}, {}),
        ({"spam": 0.9, "took_ms": 12}, {}),
        ({"label": 5, "scores": [0.1, 0.9]}, {}),
        ([], {}),
        ({"label": "ham"}, {"response_path": "data.label"}),
        (["ham"], {"request_batch": 2}),
    ],
)
def test_an_unclear_reply_is_an_error_and_never_a_class(reply, options):
    with pytest.raises(VictimError, match=r"Expected .* and got .*--response-path"):
        ask(reply, ["a", "b"], **options)
