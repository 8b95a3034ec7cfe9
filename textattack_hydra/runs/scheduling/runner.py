"""One process's share of a run: rows and attack names in, records out."""

import logging
import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

from textattack_hydra.attack.engine import Finding, Search, attack_example
from textattack_hydra.attack.entrant import Entrant
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.fast import Fast
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.learner import Learner
from textattack_hydra.attack.reader import open_validation
from textattack_hydra.attack.slot_search import Kind, SlotSearch
from textattack_hydra.edits import spans_of
from textattack_hydra.errors import RunHalted, SetupError, VictimError
from textattack_hydra.learning.lessons import Lesson
from textattack_hydra.learning.sketch import Sketch
from textattack_hydra.messages import printable
from textattack_hydra.networks.encoders import CosineSimilarity, load_encoder
from textattack_hydra.networks.pooling import ROUTE
from textattack_hydra.networks.precision import roughly
from textattack_hydra.runs.checks.setup import Plan
from textattack_hydra.runs.checks.watch import Watch
from textattack_hydra.runs.entrants import open_ours
from textattack_hydra.runs.replay import with_replay
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.scheduling.pool import Pool
from textattack_hydra.runs.scheduling.stopwatch import Stopwatch
from textattack_hydra.runs.settings import Settings
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import apply_edits, find_words
from textattack_hydra.victims.victim import Victim

RECENT_TEXTS = 256  # whose slots are kept, since every attack on a row needs the same ones


class Job(NamedTuple):
    row: Row
    attack: str
    earlier: Record | None = None  # a baseline's record of the row
    sketch: Sketch | None = None  # of the victim, for an attack that learns

    def record(self, **fields: Any) -> Record:
        row, text = self.row, self.row.texts[-1]
        fields.setdefault("label", row.label)
        context, words = row.texts[0] if len(row.texts) > 1 else None, len(find_words(text))
        return (Taught if "lesson" in fields else Record)(
            id=row.id,
            row=row.number,
            attack=self.attack,
            context=context,
            original=text,
            words=words,
            **fields,
        )

    def error(self, stop: Stop, message: str, **cost: Any) -> Record:
        return self.record(status="error", stop_reason=stop, error=message, **cost)


class Taught(Record, frozen=True, kw_only=True):
    """A record on its way to the folder, where the lesson is kept apart."""

    lesson: Lesson


class Runner:
    def __init__(
        self,
        settings: Settings,
        plan: Plan,
        victim: Victim,
        source: SubstituteSource,
        guests: Mapping[str, Entrant],
    ) -> None:
        self._settings, self.plan, self._victim = settings, plan, plan.precision.prepare(plan.prepare(victim))
        self.watch = Watch(self._victim, list(plan.watched.values()), plan.steady)
        self._explained: set[str] = set()
        self._kinds = [
            Kind(part.kind, lru_cache(RECENT_TEXTS)(part.slots), part.most_edits) for part in source.parts
        ]
        self._queued: deque[Job] = deque()
        self._pool: Pool[Record] = Pool()
        if not callable(settings.similarity):
            self._embed = self._pool.share(load_encoder(str(settings.similarity), settings.device).embed)
        own = open_validation(
            settings.validator,
            plan.domain,
            settings.device,
            settings.validator_model,
            settings.validator_key_env,
        )
        self._own_validation = replace(own, decisions=plan.decisions)
        rate, last_word = (service and self._pool.share(service) for service in (own.rate, own.last_word))
        self._pooled_validation = replace(self._own_validation, rate=rate, last_word=last_word)
        self._entrants = {name: guests.get(name) or open_ours(name, settings.effort) for name in plan.attacks}

    def __len__(self) -> int:
        return len(self._queued) + len(self._pool)

    def advance(self, jobs: Sequence[Job], seconds: float = 0.0) -> list[Record]:
        """Take on more jobs, and work until one has finished and `seconds` have passed, or none is left."""
        self._queued.extend(jobs)
        until = time.monotonic() + seconds
        while len(self) and (not self._pool.finished or time.monotonic() < until):
            self.watch.look_if_due()
            with roughly(self.plan.precision.rough_helpers):
                if self._queued:
                    self._pool.start(partial(self._attack, self._queued.popleft()))
                else:
                    self._pool.step()
        return self.collect()

    def warm_up(self, text: str) -> None:
        """Load what loads at first use, as the checks have done in the run's own process."""
        for kind in self._kinds:
            kind.slots(text)
        if not callable(self._settings.similarity):
            self._embed([text])

    def collect(self) -> list[Record]:
        records, self._pool.finished = self._pool.finished, []
        self.watch.note(records)
        return records

    def _attack(self, job: Job) -> Record:
        row, settings, pool = job.row, self._settings, self._pool
        label = None if row.label is None else self.plan.labels.class_of(row.label)
        if row.label is not None and label is None:
            problem = f"{row.label!r} is not a class of the model" if row.label else "is blank"
            return job.error(Stop.BAD_ROW, f"The label {problem}.")
        if not row.texts[-1].strip():
            return job.error(Stop.BAD_ROW, "The text is empty.")
        entrant, clock = self._entrants[job.attack], Stopwatch(pool.clock)
        learner = Learner(cast(Fast, entrant.search), job.sketch) if job.sketch else None
        entrant = entrant._replace(search=learner or entrant.search)
        task, search = self.plan.task(entrant.mode, settings.seed), self._search(entrant, clock)
        route = None if entrant.is_guest else pool.share
        ROUTE.set(route)
        validation = clock.apart_from(self._own_validation if entrant.is_guest else self._pooled_validation)
        gate = Gate(self._victim, settings.budget, settings.time_limit or math.inf, clock, route)
        example, rate = Example(row.texts, label), settings.max_modification_rate
        seed = settings.seed if settings.search_seed is None else settings.search_seed
        try:
            finding = attack_example(example, task, gate, search, rate, seed, validation)
            fresh = finding
            if job.earlier and job.earlier.edits:
                finding = with_replay(fresh, job.earlier, example, task, gate, self.plan.decisions)
            causes = [self._explain(error) for error in finding.unanswered if error]
            record = partial(job.record, error=next(iter(causes), None), **_fields(example, finding))
            record = partial(record, replayed=finding.edits != fresh.edits)
            if learner:
                record = partial(record, lesson=learner.lesson(example, fresh.criterion))
        except SetupError, RunHalted:
            raise
        except VictimError as error:
            record = partial(job.error, Stop.VICTIM_ERROR, self._explain(error))
        except Exception as error:  # one odd row must not end a run
            record = partial(job.error, Stop.ATTACK_ERROR, f"{type(error).__name__}: {error}")
        return record(queries=gate.queries, seconds=round(clock(), 5))

    def _explain(self, error: VictimError) -> str:
        """The model's own words are shown once for each kind of failure, and are never recorded."""
        if error.detail and str(error) not in self._explained:
            self._explained.add(str(error))
            logging.getLogger(__name__).warning(printable(error.explained))
        return str(error)

    def _search(self, entrant: Entrant, clock: Stopwatch) -> Search:
        if not entrant.shares_edits:
            return entrant.search
        similarity = self._settings.similarity
        if not callable(similarity):  # one for each example, since it remembers the original
            embed = None if entrant.is_guest else self._embed
            similarity = CosineSimilarity(str(similarity), self._settings.device, embed)
        kinds = [kind._replace(slots=clock.apart(kind.slots)) for kind in self._kinds]
        return SlotSearch(entrant.search, kinds, similarity)


def _fields(example: Example, finding: Finding) -> dict[str, Any]:
    criterion, broke = finding.criterion, bool(finding.edits)
    return {
        "status": "success" if broke else "skipped" if criterion.skip else "failure",
        "stop_reason": finding.stop,
        "label": criterion.label,
        "predicted": criterion.original.label,
        "target": criterion.target,
        "adversarial": apply_edits(example.text, spans_of(finding.edits)) if broke else None,
        "adversarial_label": finding.trial.answer.label if broke else None,
        "edits": finding.edits,
        "validity": finding.validity and round(finding.validity, 3),
        "doubtful": finding.doubtful,
        "kinds": finding.kinds,
        "progress": finding.progress,
        "front": finding.front,
        "near_miss": finding.near_miss,
        "unanswered": len(finding.unanswered),
        "proven_minimal": finding.proven_minimal,
    }
