"""Connecting to Ray, or starting one that reaches no other host."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textattack_hydra.errors import SetupError

# The second keeps Ray on loopback.
LOCAL_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Under `uv run`, Ray would move the workers to a copy of the folder that lacks what git ignores.
ENVIRONMENT = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}


@contextmanager
def ray_session(address: str | None) -> Iterator[Any]:
    """Use the program's own Ray if it has one, else connect or start one, and leave things as they were."""
    with _environment(ENVIRONMENT | ({} if address else LOCAL_ENVIRONMENT)):
        try:
            import ray
        except ImportError as error:
            raise SetupError("--workers needs Ray: install textattack-hydra with its `ray` extra.") from error
        if ray.is_initialized():
            yield ray
            return
        _start(ray, address)
        try:
            yield ray
        finally:
            ray.shutdown()


def _start(ray: Any, address: str | None) -> None:
    """Ray's API server asks cloud metadata addresses where it is, and no public setting turns it off.

    Whether to stay on loopback is read when Ray is imported, which the program may have done before.
    """
    node, constants = ray._private.node.Node, ray._private.ray_constants
    is_cluster, constants.ENABLE_RAY_CLUSTER = constants.ENABLE_RAY_CLUSTER, bool(address)
    start_api_server, node.start_api_server = node.start_api_server, lambda *_, **__: None
    try:
        ray.init(address or "local", logging_level="error", log_to_driver=False)
    except ConnectionError as error:
        raise SetupError(f"There is no Ray cluster at {address}: {error}") from error
    finally:
        node.start_api_server, constants.ENABLE_RAY_CLUSTER = start_api_server, is_cluster


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
