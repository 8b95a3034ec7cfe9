"""How a helper model that is called deep inside one example's attack gets to serve many examples at once."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

Service = Callable[[list[Any]], Any]

# Each example in flight has a context of its own, in which a run may set this.
ROUTE: ContextVar[Callable[[Service], Service] | None] = ContextVar("route", default=None)


def pooled(service: Service) -> Service:
    route = ROUTE.get()
    return route(service) if route else service
