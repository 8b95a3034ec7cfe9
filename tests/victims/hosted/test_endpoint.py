import pytest
from servers import serve, text_embeddings_inference

from textattack_hydra.errors import SetupError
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
        (["ham", "ham", "ham"], {"request_batch": 2}),
    ],
)
def test_an_unclear_reply_is_an_error_and_never_a_class(reply, options):
    with pytest.raises(SetupError, match=r"no class or scores.*It said .*--response-path"):
        ask(reply, ["a", "b"], **options)


def by_last_text(*texts):
    return NAMED if "win" in texts[-1] else {"ham": 0.875, "spam": 0.125}


@pytest.mark.parametrize("size", [None, 1, 2, 3, 32])
@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_service_that_reads_two_texts_as_a_pair_answers_each_text(size, count):
    texts, repeats = ["win", "hello", "win", "win", "hello", "hello", "win"][:count], []
    with serve(text_embeddings_inference(by_last_text)) as server:
        options = RemoteOptions(request_field="inputs", request_batch=size)
        victim = Endpoint(server.url, options, repeats.append)
        assert victim(texts) == list(map(by_last_text, texts))
        repeats.clear()
        assert victim(texts) == list(map(by_last_text, texts))
    assert repeats == []


@pytest.mark.parametrize("size", [None, 2])
def test_a_pair_goes_into_one_field_as_a_list(size):
    pairs = [("win", "hello"), ("hello", "win"), ("win", "win")]
    with serve(text_embeddings_inference(by_last_text)) as server:
        options = RemoteOptions(request_field="inputs", pair_field="inputs", request_batch=size)
        assert Endpoint(server.url, options)(pairs) == [by_last_text(*pair) for pair in pairs]


def test_a_service_that_would_ignore_the_second_text_is_refused():
    options = RemoteOptions(request_field="inputs", request_batch=8)
    with serve(text_embeddings_inference(by_last_text)) as server:
        victim = Endpoint(server.url, options)
        with pytest.raises(SetupError, match="--pair-field inputs"):
            victim([("a", "b")] * 3)


def test_the_top_classes_of_two_texts_are_not_taken_for_a_pair():
    with serve(lambda request: RANKING[: len(request.json["texts"])]) as server:
        victim = Endpoint(server.url, RemoteOptions(request_batch=2))
        assert victim(["a", "b"]) + victim(["a", "b"]) == ["spam", "ham"] * 2
    assert len(server.requests) == 3


TOXIC = {"toxic": 0.96, "insult": 0.5}
MODERATION = {"results": [{"flagged": True, "categories": {"toxic": True}, "category_scores": TOXIC}]}


@pytest.mark.parametrize("options", [{}, {"request_batch": 4}])
@pytest.mark.parametrize(
    "reply",
    [
        [TOXIC],
        [{"toxic": 0.001, "insult": 0.002}],
        [[{"label": name, "score": score} for name, score in TOXIC.items()]],
        [{"labels": list(TOXIC), "scores": list(TOXIC.values())}],
        [{"label": "toxic", "scores": TOXIC}],
    ],
)
def test_independent_scores_are_never_one_class(reply, options):
    with pytest.raises(SetupError, match="--multi-label"):
        ask(reply, ["a"], **options)


@pytest.mark.parametrize(("path", "answer"), [("flagged", 1), ("category_scores.toxic", [0.96])])
def test_one_decision_of_a_moderation_reply_can_be_picked(path, answer):
    assert ask(MODERATION, ["a"], response_path=f"results.0.{path}")[0] == [answer]


def test_small_logits_and_the_top_few_classes_are_not_independent_scores():
    replies = {
        "top": {"a": 0.5, "b": 0.25},
        "other top": {"c": 0.5, "b": 0.25},
        "small": {"a": 0.1, "b": 0.2},
        "large": [{"label": "a", "score": -2}, {"label": "b", "score": 3}],
        "named": {"logits": {"a": 0.1, "b": 0.2}},
    }
    softmax = pytest.approx({"a": 0.475, "b": 0.525}, abs=0.001)
    with serve(lambda request: replies[request.json["text"]]) as server:
        assert Endpoint(server.url)(["top", "other top"]) == ["a", "c"]
        assert Endpoint(server.url)(["small", "large"]) == [softmax, {"a": -2, "b": 3}]
        assert Endpoint(server.url)(["named"]) == [softmax]
