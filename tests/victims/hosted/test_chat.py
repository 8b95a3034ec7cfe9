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
    with pytest.raises(SetupError, match="max_tokens"):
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


@pytest.mark.parametrize(
    ("refusal", "most", "asked", "note"),
    [
        (Reply("logprobs is not supported", 400), 0, [20, 5, 0, 0], "Only labels"),
        (Reply("You are not allowed to request logprobs", 403), 0, [20, 5, 0, 0], "Only labels"),
        (Reply("top_logprobs must be at most 5", 400), 5, [20, 5, 5], "Only 5 alternatives"),
    ],
)
def test_a_service_is_asked_for_no_more_log_probabilities_than_it_gives(refusal, most, asked, note, caplog):
    def respond(request):
        if request.json.get("top_logprobs", 0) > most:
            return refusal
        return completion("positive", [{"positive": 0.75, "negative": 0.25}] if most else None)

    repeats = []
    with serve(respond) as server:
        victim = open_remote(server.url, RemoteOptions(chat_model="small", classes=SENTIMENT), repeats.append)
        answers = victim(["a"]) + pickle.loads(pickle.dumps(victim))(["b"])
    assert answers == [pytest.approx({"positive": 0.75, "negative": 0.25}) if most else "positive"] * 2
    assert [request.json.get("top_logprobs", 0) for request in server.requests] == asked
    assert 2 + sum(repeats) == len(asked)
    assert note in caplog.text


def test_a_refused_text_whose_request_is_echoed_does_not_cost_the_scores():
    def respond(request):
        return Reply(request.json, 422) if "bad" in request.prompt else completion("positive")

    with serve(respond) as server:
        error, _ = chat(server.url, concurrency=1)(["bad", "a"])
    assert isinstance(error, VictimError)
    assert server.requests[-1].json["top_logprobs"] == 20


REASONING = [{"It is": 1}, {" positive": 1}, {".": 1}]
VERDICT = [{"positive": 0.6, "negative": 0.4}]


@pytest.mark.parametrize("marker", ["</think>", "<|channel|>final<|message|>", "[/THINK]", "<|sep|>", "\n"])
@pytest.mark.parametrize("ending", [[], [{"<|return|>": 1}]])
def test_scores_are_the_answers_whatever_ends_the_reasoning(marker, ending):
    reply = completion("positive", [*REASONING, {marker: 1}, *VERDICT, *ending])
    assert answer_to(reply) == pytest.approx(VERDICT[0])


@pytest.mark.parametrize(
    ("opening", "closing", "answer"),
    [
        ("<think>", "</think>", VERDICT[0]),
        ("", "</think>", VERDICT[0]),
        ("[THINK]", "[/THINK]", VERDICT[0]),
        ("<reasoning>", "</reasoning>", VERDICT[0]),
        ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>", VERDICT[0]),
        ("", "<|sep|>", "positive"),
    ],
)
def test_reasoning_inside_the_reply_gives_no_scores(opening, closing, answer):
    steps = [{opening: 1}, *REASONING, {closing: 1}, *VERDICT]
    reply = completion(f"{opening}It is positive.{closing}positive", steps)
    assert answer_to(reply) == pytest.approx(answer)


def test_log_probabilities_of_the_reasoning_alone_give_the_label():
    assert answer_to(completion("positive", [*REASONING, {" So I say that.": 1}])) == "positive"


@pytest.mark.parametrize(
    ("classes", "content", "verdict"),
    [
        (SENTIMENT, "The review starts out positive, but", None),
        (SENTIMENT, "The review starts out positive. Then it", None),
        (SENTIMENT, "The first half is positive", None),
        (SENTIMENT, "Positive, but", None),
        (SENTIMENT, "positive", "positive"),
        (SENTIMENT, "**Sentiment:** Positive\n\nThe review praises the", "positive"),
        (SENTIMENT, '{"label": "positive", "why": "it', "positive"),
        (SENTIMENT, "<think>Hm.</think>Positive. It praises", "positive"),
        (("1", "10"), "1", None),
        (("1", "10"), "10", "10"),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_if_it_opens_with_the_class(classes, content, verdict):
    assert answer_to(completion(content, finish_reason="length"), classes) == verdict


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
    with pytest.raises(SetupError, match="not a chat completion"):
        answer_to(reply)
