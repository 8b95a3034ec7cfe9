"""Asking a service about many texts, and telling a text's failure from the service's."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from textattack_hydra.errors import RunHalted, SetupError, VictimError
from textattack_hydra.victims.answers import Input
from textattack_hydra.victims.hosted.transport import Failure, Transport

FAILURES_BEFORE_CHECK = 10
PLAIN_TEXT = "The meeting is on Tuesday, in the room on the second floor."

Repeated = Callable[[int], None]  # told how many texts are about to be sent beyond those that were given
Send = Callable[[dict[str, Any], int], Any]  # a body and its number of texts, to the reply
Ask = Callable[[Sequence[Input], Send], list[Any]]  # a batch, to an answer or a Failure for each text

logger = logging.getLogger(__name__)


class Unreadable(Failure):
    """The service replied, and the reply holds no answer."""


class Service:
    """Only the transport is pickled, as a copy cannot count for the original's run."""

    def __init__(self, transport: Transport, repeated: Repeated | None = None) -> None:
        self.transport = transport
        self._repeated = repeated
        self._lock = threading.Lock()
        self._last_answered: Input | None = None
        self._failures_in_a_row = 0
        self._warned: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Service, (self.transport,)

    def answers(self, batches: Sequence[Sequence[Input]], ask: Ask) -> list[Any]:
        """For each text in order, its answer or a VictimError that is fit for a shared file."""
        self.transport.connect()
        abandoned = threading.Event()
        pool = ThreadPoolExecutor(self.transport.options.concurrency)
        try:
            futures = [pool.submit(self._settle, batch, ask, abandoned, True) for batch in batches]
            for future in as_completed(futures):
                future.result()  # what halts the run does not wait for earlier batches
            if batches and self._last_answered is None:
                self._check_service(batches[0][0], ask, abandoned)
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return [self._shareable(answer) for future in futures for answer in future.result()]

    def warn_once(self, message: str, detail: str = "") -> None:
        with self._lock:
            is_new = message not in self._warned
            self._warned.add(message)
        if is_new:
            logger.warning("%s", f"{message} {detail}".strip())

    def _settle(
        self, batch: Sequence[Input], ask: Ask, abandoned: threading.Event, is_counted: bool = False
    ) -> list[Any]:
        """Where a request fails, halving it finds the texts that are to blame."""
        try:
            answers = ask(batch, self._sender(abandoned, is_counted))
        except Failure as failure:
            self._note(batch, [failure] * len(batch), ask, abandoned)
            if half := len(batch) // 2:
                return self._settle(batch[:half], ask, abandoned) + self._settle(batch[half:], ask, abandoned)
            return [failure]
        self._note(batch, answers, ask, abandoned)
        return answers

    def _sender(self, abandoned: threading.Event, is_counted: bool) -> Send:
        """The caller has counted a text's first sending. Every other one is reported here."""

        def count(texts: int) -> None:
            nonlocal is_counted
            if self._repeated and not is_counted:
                self._repeated(texts)
            is_counted = False

        return lambda body, texts: self.transport.post(body, lambda: count(texts), abandoned)

    def _note(self, batch: Sequence[Input], answers: list[Any], ask: Ask, abandoned: threading.Event) -> None:
        answered = [
            item for item, answer in zip(batch, answers, strict=True) if not isinstance(answer, Failure)
        ]
        with self._lock:
            if answered:
                self._last_answered, self._failures_in_a_row = answered[-1], 0
                return
            self._failures_in_a_row += 1
            is_due = self._failures_in_a_row % FAILURES_BEFORE_CHECK == 0
        if is_due:
            self._check_service(batch[0], ask, abandoned)

    def _check_service(self, failed: Input, ask: Ask, abandoned: threading.Event) -> None:
        """Services give a flagged text and an empty account the same status. A good text tells them apart."""
        known = self._last_answered
        plain = PLAIN_TEXT if isinstance(failed, str) else (PLAIN_TEXT,) * len(failed)
        text = plain if known is None else known
        try:
            (answer,) = ask([text], self._sender(abandoned, is_counted=False))
        except Failure as failure:
            answer = failure
        if not isinstance(answer, Failure):
            self._note([text], [answer], ask, abandoned)
            return
        address, cause = self.transport.address.public, f"{answer} {answer.detail}".strip()
        if known is not None:
            raise RunHalted(f"{address} now fails on a text that it answered before. {cause}")
        error = SetupError if isinstance(answer, Unreadable) else RunHalted
        raise error(f"{address} has answered no text, not even a plain sentence. {cause}")

    def _shareable(self, answer: Any) -> Any:
        if not isinstance(answer, Failure):
            return answer
        self.warn_once(f"A text has no class. {answer}", answer.detail)
        return VictimError(str(answer))
