import pickle

import pytest
from servers import Reply, completion, serve

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.victims.hosted.chat_answers import ClassReader
from textattack_hydra.victims.hosted.load import open_remote
from textattack_hydra.victims.hosted.options import RemoteOptions

SENTIMENT = ("negative", "positive")


def chat(url, classes=SENTIMENT, **options):
    return open_remote(url, RemoteOptions(chat_model="small", classes=classes, **options))


def answer_to(reply, classes=SENTIMENT):
    with serve(lambda request: reply) as server:
        return chat(server.url, classes)(["a"])[0]


@pytest.mark.parametrize(
    ("classes", "reply", "verdict"),
    [
        *((SENTIMENT, reply, "positive") for reply in ["Positive.", " positive\n", "**POSITIVE**"]),
        (SENTIMENT, '{"label": "negative"}', "negative"),
        (SENTIMENT, "This is a negative review. It is not kind.", "negative"),
        *(
            (SENTIMENT, reply, None)
            for reply in [
                *("I can't say", "not positive", "It isn’t very positive.", "non-negative", "positive?", ""),
                *("positive or negative", "I cannot tell whether it is positive.", "positively awful"),
            ]
        ),
        (("spam", "not_spam"), "Not spam.", "not_spam"),
        (("yes", "no"), "No.", "no"),
        (("yes", "no"), "I have no opinion", None),
        (("A", "B"), "I am a language model", None),
        (("-1", "1", "10"), "-1", "-1"),
        (("-1", "1", "10"), "10.", "10"),
        (("1", "5"), "1.5", None),
        (("Sci/Tech", "C++"), "c++", "C++"),
    ],
)
def test_a_reply_names_a_class_only_when_it_is_clear(classes, reply, verdict):
    assert ClassReader(classes).read(reply) == verdict


def test_a_refusal_is_no_class_whatever_the_log_probabilities():
    assert answer_to(completion("I can't say", [{"I": 0.6, "negative": 0.4}, {" can't say": 1}])) is None
    assert answer_to(completion(None)) is None


def test_thinking_is_not_the_answer():
    assert answer_to(completion("<think>negative? No.</think>\nPositive")) == "positive"
    with pytest.raises(VictimError, match="max_tokens"):
        answer_to(completion("<think>It is negative", finish_reason="length"))


@pytest.mark.parametrize(
    ("classes", "steps", "scores"),
    [
        (SENTIMENT, [{"Pos": 0.5, " positive": 0.1, "neg": 0.2, "The": 0.2}, {"itive": 1}], [0.25, 0.75]),
        (
            SENTIMENT,
            [{"Answer": 0.5, "negative": 0.5}, {":": 1}, {" negative": 0.9, " pos": 0.1}],
            [0.9, 0.1],
        ),
        (("very bad", "very good"), [{"very": 0.5}, {" good": 0.8, " bad": 0.2}], [0.2, 0.8]),
        (SENTIMENT, [{"positive": 0.9, "The": 0.06, "I": 0.01}], [0.01 / 0.91, 0.9 / 0.91]),
    ],
)
def test_scores_come_from_the_token_that_decides_the_class(classes, steps, scores):
    reply = completion("".join(next(iter(step)) for step in steps), steps)
    assert answer_to(reply, classes) == pytest.approx(dict(zip(classes, scores, strict=True)))


def test_the_class_that_was_replied_wins():
    scores = answer_to(completion("positive", [{"positive": 0.4, "negative": 0.3, "Negative": 0.3}]))
    assert scores["positive"] > scores["negative"]
    assert sum(scores.values()) == pytest.approx(1)


def test_a_service_that_refuses_log_probabilities_is_asked_for_labels_from_then_on(caplog):
    def respond(request):
        return (
            Reply("logprobs is not supported", 400) if "logprobs" in request.json else completion("positive")
        )

    with serve(respond) as server:
        victim = chat(server.url)
        assert victim(["a"]) + pickle.loads(pickle.dumps(victim))(["b"]) == ["positive", "positive"]
    assert len(server.requests) == 3
    assert "Only labels" in caplog.text


def test_the_template_is_filled_once_and_never_changes():
    with serve(lambda request: completion("positive")) as server:
        victim = chat(
            server.url, prompt='Rate {"this"} fine review: {text} / {pair} ({classes})', concurrency=1
        )
        victim([(r"{pair} \1", "{text}"), ("a", "b")])
    assert [request.prompt for request in server.requests] == [
        r'Rate {"this"} fine review: {pair} \1 / {text} (negative, positive)',
        'Rate {"this"} fine review: a / b (negative, positive)',
    ]


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_the_request_goes_to_the_completions_route_with_the_users_fields(path):
    with serve(lambda request: completion("positive")) as server:
        chat(f"{server.url}{path}?v=2", request_json='{"max_tokens": null, "seed": 1}')(["a"])
    (request,) = server.requests
    assert request.path == "/v1/chat/completions?v=2"
    assert (request.json["model"], request.json["seed"], "max_tokens" in request.json) == ("small", 1, False)


@pytest.mark.parametrize(
    ("options", "item", "cause"),
    [
        ({"classes": ()}, "a", "--classes"),
        ({"classes": ("Spam", "spam")}, "a", "--classes"),
        ({"prompt": "Rate this"}, "a", "never sees the text"),
        ({"prompt": "{text}"}, ("a", "b"), "pair"),
        ({"prompt": "{text} {pair}"}, "a", "pair"),
    ],
)
def test_a_set_up_that_cannot_classify_is_refused_before_any_request(options, item, cause):
    with serve(lambda request: completion("positive")) as server, pytest.raises(SetupError, match=cause):
        chat(server.url, **options)([item])
    assert server.requests == []


@pytest.mark.parametrize("reply", [{"error": "busy"}, {"choices": []}, ["positive"]])
def test_a_reply_that_is_no_completion_is_an_error(reply):
    with pytest.raises(VictimError, match="Expected a chat completion"):
        answer_to(reply)
