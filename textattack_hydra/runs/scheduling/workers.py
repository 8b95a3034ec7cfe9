"""Spreading jobs over Ray workers, each a `Runner` with its own copy of the model."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from textattack_hydra.defaults import TRIAL_TEXT
from textattack_hydra.errors import HydraError, RunHalted, SetupError
from textattack_hydra.runs.checks.setup import Plan
from textattack_hydra.runs.checks.watch import ModelChanged
from textattack_hydra.runs.entrants import guest_prints, loaded_prints, open_guests
from textattack_hydra.runs.loading import open_substitutes, open_victim
from textattack_hydra.runs.scheduling.local_ray import ray_session
from textattack_hydra.runs.scheduling.runner import Job, Runner
from textattack_hydra.runs.scheduling.waves import Waves
from textattack_hydra.runs.settings import Settings
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Key, Record
from textattack_hydra.substitutes.load import with_passages
from textattack_hydra.victims.ledger import Ledger

SECONDS_A_CALL = 0.1  # long enough to hide Ray's round trip
KEEP_GPU_NUMBERS = {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}
ATTEMPTS = 3  # a job that was on this many dying workers is taken to be the cause


class _RemoteRunner:
    def __init__(self, settings: Settings, plan: Plan, prints: dict[str, str], threads: int) -> None:
        torch.set_num_threads(threads)
        self._arguments = settings, plan, prints
        self._runner: Runner | None = None
        self._ledger = Ledger()

    def advance(self, jobs: list[Job] | None) -> tuple[list[Record] | HydraError, Counter[str]]:
        """Also gives the queries that it spent. With None for jobs, it only looks at the model a last time.

        An error is returned, so that it reaches the user without Ray's wrapping.
        """
        before = self._ledger.entries.copy()
        try:
            runner = self._runner = self._runner or self._start()
            if jobs is None:
                runner.watch.look()
            result: list[Record] | HydraError = runner.advance(jobs or [], SECONDS_A_CALL)
        except HydraError as error:
            result = error
        return result, self._ledger.entries - before

    def _start(self) -> Runner:
        settings, plan, prints = self._arguments
        victim = open_victim(settings, self._ledger)
        source, guests = with_passages(open_substitutes(settings), plan.passages), open_guests(settings)
        if not guest_prints(guests).items() <= prints.items():
            raise SetupError(
                "A worker loaded another attack than the one that was checked. Check that --attacks names "
                "the same files on every machine, and that loading one always gives the same attack."
            )
        runner = Runner(settings, plan, victim, source, guests)
        runner.warm_up(TRIAL_TEXT)
        try:
            if loaded_prints(settings, victim, plan.attacks, guests) != prints:
                raise ModelChanged("")
            runner.watch.look()
        except ModelChanged:
            raise SetupError(
                "A worker loaded another model than the one that was checked. Check that --model names the "
                "same files on every machine, and in the folder where the cluster was started."
            ) from None
        return runner


@dataclass
class _Worker:
    actor: Any
    jobs: dict[Key, Job] = field(default_factory=dict)
    retrying: bool = False
    is_vouched_for: bool = True  # whether its model has been looked at since its last job


def run_on_workers(
    settings: Settings, plan: Plan, prints: dict[str, str], jobs: Waves, total: int, ledger: Ledger
) -> Iterator[Record]:
    with ray_session(settings.ray_address) as ray:
        cores = int(ray.cluster_resources().get("CPU", 1))
        gpus = ray.cluster_resources().get("GPU", 0) if settings.device == "cuda" else 0
        threads = (
            1 if settings.ray_address else max(1, min(cores, torch.get_num_threads()) // settings.workers)
        )
        sharing = -(-settings.workers // int(gpus)) if gpus else 0
        # Ray shows a worker only its own GPU, as cuda:0, so a numbered one is not left to Ray.
        shown = {"env_vars": KEEP_GPU_NUMBERS} if ":" in settings.device else {}
        shares = {"num_cpus": min(1, cores // settings.workers), "num_gpus": sharing and 1 / sharing}
        runner = ray.remote(runtime_env=shown, **shares)(_RemoteRunner)
        retries: deque[Job] = deque()
        deaths: Counter[Key] = Counter()
        idle = [_Worker(runner.remote(settings, plan, prints, threads)) for _ in range(settings.workers)]
        busy: dict[Any, _Worker] = {}
        while True:
            for worker in list(idle):
                width = min(settings.in_flight, -(-min(total, jobs.width) // settings.workers))
                new = _more_jobs(worker, retries, jobs, width)
                if worker.jobs or not worker.is_vouched_for:
                    idle.remove(worker)
                    worker.is_vouched_for = not worker.jobs
                    busy[worker.actor.advance.remote(new if worker.jobs else None)] = worker
            if not busy:
                return
            (call,), _ = ray.wait(list(busy))
            worker = busy.pop(call)
            try:
                records, spent = ray.get(call)
                for purpose, queries in spent.items():
                    ledger.enter(queries, purpose)
            except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as death:
                records = _after_death(worker, retries, deaths, death)
                worker = _Worker(runner.remote(settings, plan, prints, threads))
            if isinstance(records, HydraError):
                raise records
            for record in records:
                worker.jobs.pop(record.key, None)
                yield record
            idle.append(worker)


def _more_jobs(worker: _Worker, retries: deque[Job], jobs: Waves, width: int) -> list[Job]:
    """A dead worker's jobs are retried one at a time, so that a fatal row takes no others with it."""
    if not worker.jobs:
        worker.retrying = bool(retries)
    if worker.retrying:
        new = [] if worker.jobs else [retries.popleft()]
    else:
        new = jobs.take(max(0, width - len(worker.jobs)))
    worker.jobs.update({(job.row.number, job.attack): job for job in new})
    return new


def _after_death(
    worker: _Worker, retries: deque[Job], deaths: Counter[Key], death: Exception
) -> list[Record]:
    deaths.update(worker.jobs.keys())
    if sum(times == ATTEMPTS for times in deaths.values()) > ATTEMPTS:
        raise RunHalted(f"Workers keep dying: {death}") from death
    retries.extendleft(job for key, job in worker.jobs.items() if deaths[key] < ATTEMPTS)
    fatal = [job for key, job in worker.jobs.items() if deaths[key] == ATTEMPTS]
    return [job.error(Stop.VICTIM_ERROR, f"{ATTEMPTS} workers died on this row.") for job in fatal]
