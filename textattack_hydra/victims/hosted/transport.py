"""Posting JSON to a hosted model: time-outs, retries and pacing."""

import json
import os
import re
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import tenacity

from textattack_hydra.errors import RunHalted
from textattack_hydra.victims.hosted.credentials import Address, guard_secrets, read_headers
from textattack_hydra.victims.hosted.options import RemoteOptions

FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 300
MAX_REPLY_BYTES = 16_000_000

_UNAVAILABLE = (429, 502, 503)  # these say nothing about the text, unlike a 500 or a time-out
_NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_RETRY_DELAY = re.compile(r"retry_?delay\W+(\d+(?:\.\d+)?)s", re.IGNORECASE)
_CHECK_CREDENTIALS = "Check the credentials (--api-key-env, --header)."
_SEARCHED_CHARACTERS = 20_000


class Failure(Exception):
    """A request without an answer. The message is in our own words, and `detail` is for the terminal only."""

    def __init__(self, problem: str, detail: str = "") -> None:
        super().__init__(problem)
        self.detail = detail


class Rejected(Failure):
    """The service is up and refuses this request, so repeating it is of no use."""

    def __init__(self, problem: str, detail: str, body: str) -> None:
        super().__init__(problem, detail)
        self._body = body

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._body, re.IGNORECASE))


class _PassingFailure(Failure):
    def __init__(self, problem: str, detail: str, *, is_outage: bool = False) -> None:
        super().__init__(problem, detail)
        self.is_outage = is_outage


class ByStatus(str):
    """A class that a service gave by its HTTP status."""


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
        self._process: int | None = None
        self.connect()

    def __getstate__(self) -> dict[str, Any]:
        return {"address": self.address, "options": self.options, "_process": None}

    def connect(self) -> None:
        if self._process == os.getpid():  # a forked process must not read its parent's replies
            return
        self._url, headers = self.address.private(), read_headers(self.options)
        self.secrets = guard_secrets(self._url, headers, self.options.further_fields())
        self._client = httpx.Client(
            headers={"Content-Type": "application/json", "Accept": "application/json"},
            timeout=httpx.Timeout(self.options.request_timeout, pool=None),
            limits=httpx.Limits(max_connections=self.options.concurrency),
        )
        self._client.headers.update(headers)
        weakref.finalize(self, self._client.close)
        self._pacer = _Pacer(self.options.rate_limit)
        self._process = os.getpid()

    def post(
        self, body: dict[str, Any], before_sending: Callable[[], None], abandoned: threading.Event
    ) -> Any:
        """The reply, parsed. Raises a Failure where the body may be to blame, and else halts the run."""
        attempts = self.options.retries + 1
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingFailure),
            stop=tenacity.stop_after_attempt(attempts),
            wait=tenacity.wait_exponential(multiplier=FIRST_BACKOFF_SECONDS, max=MAX_BACKOFF_SECONDS),
            sleep=tenacity.sleep_using_event(abandoned),
            reraise=True,
        )
        try:
            return retrying(self._attempt, json.dumps(body), before_sending, abandoned)
        except _PassingFailure as failure:
            problem = f"failed {attempts} time(s), last with {failure}."
            if failure.is_outage:
                raise RunHalted(
                    f"{self.address.public} {problem} {failure.detail} The service seems to be down or "
                    "overloaded."
                ) from None
            raise Failure(f"The service {problem}", failure.detail) from None

    def quote(self, reply: Any) -> str:
        """The start of a reply, fit for the terminal."""
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        return repr(" ".join(self.secrets.hide(text[:_SEARCHED_CHARACTERS]).split())[:300])

    def said(self, reply: Any) -> str:
        return f"It said {self.quote(reply)}."

    def _attempt(self, body: str, before_sending: Callable[[], None], abandoned: threading.Event) -> Any:
        self._pacer.wait_turn(abandoned)
        before_sending()
        try:
            with self._client.stream("POST", self._url, content=body) as response:
                text = self._read(response)
        except httpx.RequestError as error:
            detail, is_outage = f"The cause: {self.quote(str(error))}.", isinstance(error, _NO_CONNECTION)
            raise _PassingFailure(type(error).__name__, detail, is_outage=is_outage) from None
        if name := self.options.class_by_status.get(str(response.status_code)):
            return ByStatus(name)
        self._check_status(response, text)
        try:
            return json.loads(text)
        except ValueError, RecursionError:
            raise _PassingFailure("a reply that is not JSON", self.said(text)) from None

    def _read(self, response: httpx.Response) -> str:
        # httpx times each read alone, so a reply that trickles in would never time out.
        deadline = time.monotonic() + self.options.request_timeout
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise Failure(f"The service sent more than {MAX_REPLY_BYTES:,} bytes.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply did not end in time")
        return content.decode("utf-8-sig", errors="replace")

    def _check_status(self, response: httpx.Response, text: str) -> None:
        status = response.status_code
        if response.is_success:
            return
        answered = f"{self.address.public} answered HTTP {status}"
        if status in (401, 402, 407):  # not quoted: services echo parts of a wrong key
            raise RunHalted(f"{answered}: access is refused. {_CHECK_CREDENTIALS}")
        if status < 400:  # a redirect would take the headers to wherever it points
            target = response.headers.get("Location", "").partition("?")[0]
            raise RunHalted(f"{answered}, a redirect to {self.quote(target)}. Give the final URL.")
        if status in (404, 405):
            raise RunHalted(f"{answered}: {self.quote(text)}. Check the URL and any model name.")
        if status < 500 and status not in (408, 425, 429):
            advice = _CHECK_CREDENTIALS if status == 403 else "Check the request's fields."
            detail = f"{self.said(text)} Does every text fail? {advice}"
            raise Rejected(f"The service answered HTTP {status}.", detail, text)
        pause = max(
            [retry_after_seconds(response.headers.get("Retry-After", ""), time.time())]
            + [float(seconds) for seconds in _RETRY_DELAY.findall(text)]
        )
        if pause > MAX_RETRY_AFTER_SECONDS:
            raise RunHalted(f"{answered} and asks for a pause of {pause:,.0f} seconds. Run again after that.")
        self._pacer.pause(pause)
        raise _PassingFailure(f"HTTP {status}", self.said(text), is_outage=status in _UNAVAILABLE)


def retry_after_seconds(header: str, now: float) -> float:
    """The pause that a Retry-After header asks for, as seconds or as a date; 0 if it says neither."""
    try:
        if header.replace(".", "", 1).isdecimal():
            return float(header)
        date = parsedate_to_datetime(header)
    except ValueError:
        return 0.0
    return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - now)
