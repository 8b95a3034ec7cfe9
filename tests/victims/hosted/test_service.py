import pickle
import threading

import pytest
from servers import HTML, Reply, completion, serve

from textattack_hydra.errors import RunHalted, VictimError
from textattack_hydra.victims.hosted.load import open_remote
from textattack_hydra.victims.hosted.options import RemoteOptions
from textattack_hydra.victims.hosted.service import FAILURES_BEFORE_CHECK

KINDS = [{}, {"request_batch": 8}, {"chat_model": "small", "classes": ("ham", "spam")}]
FAILURES = [
    Reply({"error": {"code": "content_filter", "message": "the server's words"}}, 400),
    Reply({"error": "the server's words: flagged"}, 403),
    Reply("the server's words", 500),
    Reply({"error": "the server's words"}),
    HTML,
]


def texts_of(request):
    return request.json.get("texts") or [request.json.get("text") or request.prompt]


def ham(request):
    return completion("ham") if "messages" in request.json else ["ham"] * len(texts_of(request))


def failing_on_bad(failure):
    return lambda request: failure if any("bad" in text for text in texts_of(request)) else ham(request)


@pytest.mark.parametrize("options", KINDS)
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_text_costs_that_text_and_every_sending_is_counted(failure, options, caplog):
    texts, repeats = [f"bad {n}" if n in (0, 13) else f"text {n}" for n in range(20)], []
    with serve(failing_on_bad(failure)) as server:
        answers = open_remote(server.url, RemoteOptions(retries=1, **options), repeats.append)(texts)
    errors = [answers.pop(13), answers.pop(0)]
    assert answers == ["ham"] * 18
    assert [type(error) for error in errors] == [VictimError] * 2
    assert sum(len(texts_of(request)) for request in server.requests) == len(texts) + sum(repeats)
    words = "One moment" if failure is HTML else "words"
    assert words not in f"{errors} {pickle.dumps(errors)}"
    assert caplog.text.count(words) == 1


def test_an_answered_text_is_not_sent_again():
    with serve(failing_on_bad(FAILURES[0])) as server:
        open_remote(server.url)(["a", "bad", "c"])
    assert sorted(request.json["text"] for request in server.requests) == ["a", "bad", "c"]


def test_an_unreadable_item_leaves_the_rest_of_its_batch():
    with serve(lambda request: ["ham", {"error": "too long"}, "spam"]) as server:
        first, second, third = open_remote(server.url, RemoteOptions(request_batch=3))(list("abc"))
    assert (first, type(second), third, len(server.requests)) == ("ham", VictimError, "spam", 1)


@pytest.mark.parametrize("options", KINDS)
def test_flagged_texts_never_halt_a_service_that_answers_others(options):
    with serve(failing_on_bad(FAILURES[1])) as server:
        victim = open_remote(server.url, RemoteOptions(**options))
        answers = victim(["bad"]) + victim(["bad"] * 3 * FAILURES_BEFORE_CHECK)
    assert {str(answer) for answer in answers} == {"The service answered HTTP 403."}


@pytest.mark.parametrize("options", KINDS)
def test_a_service_that_refuses_everything_halts_the_first_call(options):
    with serve(lambda request: Reply("no access", 403)) as server:
        with pytest.raises(RunHalted, match=r"answered no text.*403.*no access.*credentials"):
            open_remote(server.url, RemoteOptions(**options))(["a"])
        assert len(server.requests) == 2


@pytest.mark.parametrize("status", [400, 403, 500])
@pytest.mark.parametrize("call_size", [1, 200])
def test_exhausted_credit_halts_the_run(status, call_size):
    with serve(lambda request: "ham" if request.number == 1 else Reply("no credit", status)) as server:
        victim = open_remote(server.url, RemoteOptions(retries=0, concurrency=1))
        victim(["good"])
        with pytest.raises(RunHalted, match=r"answered before.*no credit"):
            [victim(["other"] * call_size) for _ in range(FAILURES_BEFORE_CHECK)]
    assert server.requests[FAILURES_BEFORE_CHECK + 1].json == {"text": "good"}
    assert len(server.requests) < 3 * FAILURES_BEFORE_CHECK


def test_the_runs_cap_stops_a_retry_before_it_is_sent():
    def refuse(count):
        raise RunHalted("the cap")

    with serve(lambda request: HTML) as server, pytest.raises(RunHalted, match="the cap"):
        open_remote(server.url, repeated=refuse)(["a"])
    assert len(server.requests) == 1


@pytest.mark.parametrize("options", KINDS)
def test_the_counter_does_not_prevent_pickling(options):
    lock = threading.Lock()
    with serve(ham) as server:
        victim = open_remote(server.url, RemoteOptions(**options), lambda count: lock.locked())
        assert victim(["a"]) + pickle.loads(pickle.dumps(victim))(["b"]) == ["ham", "ham"]
