"""Ending a call to a local model that hangs."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from textattack_hydra.errors import RunHalted


class _Late(BaseException):
    """Not an Exception, which the model's own code might catch."""


def _interrupt(*_: object) -> None:
    raise _Late


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """Python has alarms only in the main thread, and not on Windows. A program's own alarm is left alone."""
    has_alarms = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not seconds or not has_alarms or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    handler = signal.signal(signal.SIGALRM, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except _Late:
        raise RunHalted(
            f"The model hangs: one call had no answer after {seconds:g} seconds. If it is only slow, raise "
            "--time-limit or lower --batch-size."
        ) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
