"""Spreading jobs over Ray workers, each a `Runner` with its own copy of the model."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from unittest import mock

import torch

from textattack_hydra.errors import HydraError, RunHalted, SetupError
from textattack_hydra.runs.parts import open_substitutes, open_victim
from textattack_hydra.runs.preflight import Plan
from textattack_hydra.runs.records import Record
from textattack_hydra.runs.runner import Job, Runner, error_record
from textattack_hydra.runs.settings import Settings

SECONDS_A_CALL = 0.1  # long enough to hide Ray's round trip
ATTEMPTS = 3  # a job that was on this many dying workers is taken to be the cause
LOCAL_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}  # loopback only


class _RemoteRunner:
    def __init__(self, settings: Settings, plan: Plan, threads: int) -> None:
        torch.set_num_threads(threads)
        self._arguments = settings, plan
        self._runner: Runner | None = None

    def advance(self, jobs: list[Job]) -> list[Record] | HydraError:
        """An error is returned, so that it reaches the user without Ray's wrapping."""
        settings, plan = self._arguments
        try:
            if self._runner is None:
                self._runner = Runner(settings, plan, open_victim(settings), open_substitutes(settings))
            return self._runner.advance(jobs, SECONDS_A_CALL)
        except HydraError as error:
            return error


@dataclass
class _Worker:
    actor: Any
    jobs: dict[tuple[int, str], Job] = field(default_factory=dict)
    retrying: bool = False


def run_on_workers(settings: Settings, plan: Plan, jobs: Iterator[Job], total: int) -> Iterator[Record]:
    with _ray(settings) as ray:
        cores = int(ray.cluster_resources().get("CPU", 1))
        gpus = ray.cluster_resources().get("GPU", 0) if settings.device.startswith("cuda") else 0
        threads = (
            1 if settings.ray_address else max(1, min(cores, torch.get_num_threads()) // settings.workers)
        )
        sharing = -(-settings.workers // int(gpus)) if gpus else 0
        remote = ray.remote(num_cpus=min(1, cores // settings.workers), num_gpus=sharing and 1 / sharing)
        runner = remote(_RemoteRunner)
        width = min(settings.in_flight, -(-total // settings.workers))
        retries: deque[Job] = deque()
        deaths: Counter[tuple[int, str]] = Counter()
        idle = [_Worker(runner.remote(settings, plan, threads)) for _ in range(settings.workers)]
        busy: dict[Any, _Worker] = {}
        while True:
            for worker in list(idle):
                new = _more_jobs(worker, retries, jobs, width)
                if worker.jobs:
                    idle.remove(worker)
                    busy[worker.actor.advance.remote(new)] = worker
            if not busy:
                return
            (call,), _ = ray.wait(list(busy))
            worker = busy.pop(call)
            try:
                records = ray.get(call)
            except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as death:
                records = _after_death(worker, retries, deaths, death)
                worker = _Worker(runner.remote(settings, plan, threads))
            if isinstance(records, HydraError):
                raise records
            for record in records:
                worker.jobs.pop((record["row"], record["attack"]), None)
                yield record
            idle.append(worker)


def _more_jobs(worker: _Worker, retries: deque[Job], jobs: Iterator[Job], width: int) -> list[Job]:
    """A dead worker's jobs are retried one at a time, so that a fatal row takes no others with it."""
    if not worker.jobs:
        worker.retrying = bool(retries)
    if worker.retrying:
        new = [] if worker.jobs else [retries.popleft()]
    else:
        new = list(islice(jobs, width - len(worker.jobs)))
    worker.jobs.update({(job.row.number, job.attack): job for job in new})
    return new


def _after_death(
    worker: _Worker, retries: deque[Job], deaths: Counter[tuple[int, str]], death: Exception
) -> list[Record]:
    deaths.update(worker.jobs.keys())
    if sum(times == ATTEMPTS for times in deaths.values()) > ATTEMPTS:
        raise RunHalted(f"Workers keep dying: {death}") from death
    retries.extendleft(job for key, job in worker.jobs.items() if deaths[key] < ATTEMPTS)
    fatal = [job for key, job in worker.jobs.items() if deaths[key] == ATTEMPTS]
    return [error_record(job, "victim error", f"{ATTEMPTS} workers died on this row.") for job in fatal]


@contextmanager
def _ray(settings: Settings) -> Iterator[Any]:
    """Use the program's own Ray if it has one, else connect or start one, and leave things as they were."""
    with mock.patch.dict(os.environ, {} if settings.ray_address else LOCAL_ENVIRONMENT):
        try:
            import ray
        except ImportError as error:
            raise SetupError("--workers needs Ray: install textattack-hydra with its `ray` extra.") from error
        if ray.is_initialized():
            yield ray
            return
        # Even with statistics and dashboard off, Ray's API server asks cloud metadata addresses where it is.
        with mock.patch("ray._private.node.Node.start_api_server"):
            try:
                ray.init(settings.ray_address or "local", logging_level="error", log_to_driver=False)
            except ConnectionError as error:
                raise SetupError(f"There is no Ray cluster at {settings.ray_address}: {error}") from error
        try:
            yield ray
        finally:
            ray.shutdown()
