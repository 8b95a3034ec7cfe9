import itertools
import threading
import time

import pytest
from servers import HTML, Reply, dead_url, serve

from textattack_hydra.errors import RunHalted, VictimError
from textattack_hydra.victims.hosted import service, transport
from textattack_hydra.victims.hosted.load import open_remote
from textattack_hydra.victims.hosted.options import RemoteOptions
from textattack_hydra.victims.hosted.transport import retry_after_seconds


@pytest.fixture
def waits(monkeypatch):
    """Replace the transport's clock with one that moves only by waiting, and list the waits."""
    waited = []

    class Event(threading.Event):
        def wait(self, timeout):
            waited.extend([timeout] if timeout else [])

    fake = {"Event": Event, "Lock": threading.Lock, "monotonic": lambda: sum(waited), "time": time.time}
    for module in ("threading", "time"):
        monkeypatch.setattr(transport, module, type(module, (), fake))
    monkeypatch.setattr(service, "threading", transport.threading)
    return waited


def post(url, count=1, **options):
    return open_remote(url, RemoteOptions(**options))([str(n) for n in range(count)])


def test_a_rate_limit_reply_and_an_html_page_are_retried(waits):
    troubles = {25: Reply(status=429, headers={"Retry-After": 7}), 40: HTML}
    with serve(lambda request: troubles.get(request.number, int(request.json["text"]))) as server:
        assert post(server.url, 50, concurrency=1) == list(range(50))
    assert len(server.requests) == 52
    assert waits == [7]


def test_a_delay_in_the_body_is_waited_for(waits):
    limit = Reply([{"error": {"code": 429, "details": [{"retryDelay": "37.5s"}]}}], 429)
    with serve(lambda request: limit if request.number == 1 else 1) as server:
        assert post(server.url) == [1]
    assert waits == [37.5]


def test_requests_are_spaced_by_the_rate_limit(waits):
    with serve(lambda request: 1) as server:
        post(server.url, 4, rate_limit=4, concurrency=1)
    assert waits == [0.25] * 3


def test_retries_back_off(waits, monkeypatch):
    monkeypatch.setattr(transport, "FIRST_BACKOFF_SECONDS", 1)
    with serve(lambda request: HTML if request.number < 4 else 1) as server:
        post(server.url)
    assert waits == [1, 2, 4]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("2", 2), ("0.5", 0.5), ("Thu, 01 Jan 1970 00:01:00 GMT", 50), ("soon", 0), ("nan", 0), ("", 0)],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after_seconds(header, now=10) == seconds


def test_requests_run_together_up_to_the_limit_and_keep_their_order():
    three_at_once, in_flight, counts = threading.Barrier(3), [], []

    def respond(request):
        in_flight.append(1)
        counts.append(len(in_flight))
        three_at_once.wait(10)
        in_flight.pop()
        return int(request.json["text"])

    with serve(respond) as server:
        assert post(server.url, 9, concurrency=3, retries=0) == list(range(9))
    assert max(counts) == 3


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (Reply("bad text", 422), "HTTP 422", 1),
        (Reply("crashed", 500), "3 time(s), last with HTTP 500", 3),
        (HTML, "not JSON", 3),
        (Reply(itertools.repeat(b" " * 1_000_000)), "more than 16,000,000 bytes", 1),
    ],
)
def test_a_failure_that_may_be_the_texts_is_returned(reply, cause, requests):
    with serve(lambda request: reply if request.json["text"] == "1" else 0) as server:
        _, error = post(server.url, 2, retries=2)
    assert isinstance(error, VictimError)
    assert cause in str(error)
    assert len(server.requests) == 1 + requests


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (Reply(status=401), "credentials", 1),
        (Reply(status=404), "Check the URL", 1),
        (Reply(status=307, headers={"Location": "/elsewhere"}), "redirect to '/elsewhere'", 1),
        (Reply(status=503), "down", 3),
        (Reply(status=429, headers={"Retry-After": 3600}), "3,600 seconds", 1),
        (Reply({"retryDelay": "3600s"}, 429), "3,600 seconds", 1),
    ],
)
def test_a_failure_of_the_service_halts_the_run(reply, cause, requests):
    with serve(lambda request: reply) as server, pytest.raises(RunHalted, match=cause):
        post(server.url, retries=2)
    assert len(server.requests) == requests


def test_a_service_that_takes_no_connection_halts_the_run():
    with dead_url() as url, pytest.raises(RunHalted, match="Connect"):
        post(url, retries=1, request_timeout=1)


@pytest.mark.parametrize("trickles", [False, True])
def test_a_silent_or_trickling_reply_times_out(trickles):
    done = threading.Event()

    def trickle():
        while not done.wait(0.01):
            yield b" "

    with serve(lambda request: Reply(trickle()) if trickles else done.wait()) as server:
        with pytest.raises(RunHalted, match="ReadTimeout"):
            post(server.url, request_timeout=0.2, retries=0)
        done.set()
