"""Spreading jobs over Ray workers, each a `Runner` with its own copy of the model."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import torch

from textattack_hydra.errors import HydraError, RunHalted
from textattack_hydra.runs.checks import Plan
from textattack_hydra.runs.loading import open_substitutes, open_victim
from textattack_hydra.runs.scheduling.local_ray import ray_session
from textattack_hydra.runs.scheduling.runner import Job, Runner
from textattack_hydra.runs.settings import Settings
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.victims.ledger import Ledger

SECONDS_A_CALL = 0.1  # long enough to hide Ray's round trip
ATTEMPTS = 3  # a job that was on this many dying workers is taken to be the cause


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
                self._runner = Runner(
                    settings, plan, open_victim(settings, Ledger()), open_substitutes(settings)
                )
            return self._runner.advance(jobs, SECONDS_A_CALL)
        except HydraError as error:
            return error


@dataclass
class _Worker:
    actor: Any
    jobs: dict[tuple[int, str], Job] = field(default_factory=dict)
    retrying: bool = False


def run_on_workers(settings: Settings, plan: Plan, jobs: Iterator[Job], total: int) -> Iterator[Record]:
    with ray_session(settings.ray_address) as ray:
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
                worker.jobs.pop((record.row, record.attack), None)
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
    return [job.error(Stop.VICTIM_ERROR, f"{ATTEMPTS} workers died on this row.") for job in fatal]
