"""Posting JSON to a hosted model: time-outs, retries, pacing and concurrency."""

import json
import os
import threading
import time
import weakref
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import tenacity

from textattack_hydra.errors import RunHalted, VictimError
from textattack_hydra.victims.hosted.credentials import Address, guard_secrets, read_headers
from textattack_hydra.victims.hosted.options import RemoteOptions

FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 300
MAX_REPLY_BYTES = 16_000_000
FAILED_CALLS_BEFORE_HALT = 5

_UNAVAILABLE = (429, 502, 503)  # these say nothing about the text, unlike a 500 or a time-out
_NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class Rejected(VictimError):
    """The service is up and refuses this request, so repeating it is of no use."""


class _PassingFailure(Exception):
    def __init__(self, problem: str, *, is_outage: bool = False) -> None:
        super().__init__(problem)
        self.is_outage = is_outage


class _Pacer:
    """Spaces the requests of all threads, and holds them all back when the service asks for a pause."""

    def __init__(self, per_second: float | None) -> None:
        self._interval = 1 / per_second if per_second else 0.0
        self._next = 0.0
        self._lock = threading.Lock()

    def wait_turn(self, abandoned: threading.Event) -> None:
        while not abandoned.is_set():
            with self._lock:
                now = time.monotonic()
                delay = self._next - now
                if delay <= 0:
                    self._next = now + self._interval
                    return
            abandoned.wait(delay)
        raise CancelledError

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


class Transport:
    """Only the address and the options are pickled. Each process reads the secrets and connects anew."""

    def __init__(self, url: str, options: RemoteOptions) -> None:
        self.address = Address.of(url)
        self.options = options
        self._connect()

    def __getstate__(self) -> dict[str, Any]:
        return {"address": self.address, "options": self.options, "_process": None}

    def _connect(self) -> None:
        self._url, headers = self.address.private(), read_headers(self.options)
        self.secrets = guard_secrets(self._url, headers)
        self._client = httpx.Client(
            headers={"Content-Type": "application/json", "Accept": "application/json"},
            timeout=httpx.Timeout(self.options.request_timeout, pool=None),
            limits=httpx.Limits(max_connections=self.options.concurrency),
        )
        self._client.headers.update(headers)
        weakref.finalize(self, self._client.close)
        self._pacer = _Pacer(self.options.rate_limit)
        self._failed_calls = 0
        self._process: int | None = os.getpid()

    def post_all(self, bodies: Sequence[dict[str, Any]]) -> list[Any]:
        """The reply to each body, in order. The first failure abandons the rest."""
        if self._process != os.getpid():  # a forked process must not read its parent's replies
            self._connect()
        abandoned = threading.Event()
        pool = ThreadPoolExecutor(self.options.concurrency)
        try:
            return list(pool.map(lambda body: self._post(body, abandoned), bodies))
        except _PassingFailure as error:
            failure = error
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)
        self._failed_calls += 1
        problem = f"{self.address.public} failed {self.options.retries + 1} time(s), last with {failure}"
        if failure.is_outage or self._failed_calls >= FAILED_CALLS_BEFORE_HALT:
            raise RunHalted(f"{problem}. The service seems to be down or overloaded.")
        raise VictimError(f"{problem}.")

    def quote(self, reply: Any) -> str:
        """The start of a reply, fit for a message."""
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        return repr(" ".join(self.secrets.hide(text).split())[:300])

    def _post(self, body: dict[str, Any], abandoned: threading.Event) -> Any:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingFailure),
            stop=tenacity.stop_after_attempt(self.options.retries + 1),
            wait=tenacity.wait_exponential(multiplier=FIRST_BACKOFF_SECONDS, max=MAX_BACKOFF_SECONDS),
            sleep=tenacity.sleep_using_event(abandoned),
            reraise=True,
        )
        reply = retrying(self._attempt, json.dumps(body), abandoned)
        self._failed_calls = 0
        return reply

    def _attempt(self, body: str, abandoned: threading.Event) -> Any:
        self._pacer.wait_turn(abandoned)
        try:
            with self._client.stream("POST", self._url, content=body) as response:
                text = self._read(response)
        except httpx.RequestError as error:
            problem = f"{type(error).__name__} {self.quote(str(error))}"
            raise _PassingFailure(problem, is_outage=isinstance(error, _NO_CONNECTION)) from None
        self._check_status(response, text)
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise _PassingFailure(f"a reply that is not JSON: {self.quote(text)}") from None

    def _read(self, response: httpx.Response) -> str:
        # httpx times each read alone, so a reply that trickles in would never time out.
        deadline = time.monotonic() + self.options.request_timeout
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise VictimError(f"{self.address.public} sent more than {MAX_REPLY_BYTES:,} bytes.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply did not end in time")
        return content.decode("utf-8-sig", errors="replace")

    def _check_status(self, response: httpx.Response, text: str) -> None:
        status = response.status_code
        if response.is_success:
            return
        answered = f"{self.address.public} answered HTTP {status}"
        if status in (401, 402, 403, 407):  # not quoted: services echo parts of a wrong key
            raise RunHalted(
                f"{answered}: access is refused. Check the credentials (--api-key-env, --header)."
            )
        if status < 400:  # a redirect would take the headers to wherever it points
            target = response.headers.get("Location", "").partition("?")[0]
            raise RunHalted(f"{answered}, a redirect to {self.quote(target)}. Give the final URL.")
        if status in (404, 405):
            raise RunHalted(f"{answered}: {self.quote(text)}. Check the URL and any model name.")
        if status < 500 and status not in (408, 425, 429):
            raise Rejected(f"{answered}: {self.quote(text)}. Check that the request has the fields it needs.")
        pause = retry_after_seconds(response.headers.get("Retry-After", ""), time.time())
        if pause > MAX_RETRY_AFTER_SECONDS:
            raise RunHalted(f"{answered} and asks for a pause of {pause:,.0f} seconds. Run again after that.")
        self._pacer.pause(pause)
        raise _PassingFailure(f"HTTP {status}: {self.quote(text)}", is_outage=status in _UNAVAILABLE)


def retry_after_seconds(header: str, now: float) -> float:
    """The pause that a Retry-After header asks for, as seconds or as a date; 0 if it says neither."""
    try:
        if header.replace(".", "", 1).isdecimal():
            return float(header)
        date = parsedate_to_datetime(header)
    except ValueError:
        return 0.0
    return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - now)
