"""Many examples in flight over one model.

Each example runs its ordinary, blocking attack in a greenlet. When it asks the victim or the encoder, it
is paused, and the questions of all paused examples are answered in one call.
"""

import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, NamedTuple

from greenlet import getcurrent, greenlet

from textattack_hydra.errors import RunHalted, SetupError

Service = Callable[[list[Any]], Sequence[Any]]


@dataclass
class _Task:
    coroutine: greenlet
    seconds: float = 0.0
    resumed_at: float = 0.0


class _Question(NamedTuple):
    service: Service
    items: list[Any]
    task: _Task


class Pool[Result]:
    def __init__(self) -> None:
        self._waiting: dict[Service, list[_Question]] = {}
        self.finished: list[Result] = []
        self._current: _Task | None = None

    def __len__(self) -> int:
        """The number of tasks in flight."""
        return sum(map(len, self._waiting.values()))

    def share(self, service: Service) -> Callable[[list[Any]], Any]:
        """Wrap a function from a list to a list, so that tasks' calls to it are pooled."""

        def ask(items: list[Any]) -> Any:
            if self._current is None:
                return service(items)
            return self._scheduler.switch(_Question(service, items, self._current))

        return ask

    def clock(self) -> float:
        """The current task's seconds: its own work, and its share of the calls that it waited for."""
        assert self._current is not None
        return self._current.seconds + time.perf_counter() - self._current.resumed_at

    def start(self, work: Callable[[], Result]) -> None:
        task = _Task(greenlet(work))
        task.coroutine.gr_context = copy_context()
        self._resume(task, task.coroutine.switch)

    def step(self) -> None:
        """Answer the questions of the service that has the most."""
        service = max(self._waiting, key=lambda s: sum(len(question.items) for question in self._waiting[s]))
        questions = self._waiting.pop(service)
        items = [item for question in questions for item in question.items]
        began = time.perf_counter()
        try:
            replies = service(items)
        except SetupError, RunHalted:
            raise
        except Exception as error:
            for question in questions:
                self._resume(question.task, question.task.coroutine.throw, error)
            return
        seconds = time.perf_counter() - began
        weights = [sum(map(_characters, question.items)) for question in questions]
        total, start = sum(weights), 0
        for question, weight in zip(questions, weights, strict=True):
            question.task.seconds += seconds * weight / total
            end = start + len(question.items)
            self._resume(question.task, question.task.coroutine.switch, replies[start:end])
            start = end

    def _resume(self, task: _Task, switch: Callable[..., Any], *value: Any) -> None:
        self._scheduler, self._current = getcurrent(), task
        task.resumed_at = time.perf_counter()
        try:
            yielded = switch(*value)
        finally:
            task.seconds, self._current = self.clock(), None
        if task.coroutine.dead:
            self.finished.append(yielded)
        else:
            self._waiting.setdefault(yielded.service, []).append(yielded)


def _characters(item: str | Sequence[object]) -> int:
    return 1 + (
        len(item) if isinstance(item, str) else sum(len(part) for part in item if isinstance(part, str))
    )
