"""One process's share of a run: rows and attack names in, records out."""

import math
import time
import warnings
from collections import OrderedDict, deque
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textattack import Attack
from textattack.goal_function_results import GoalFunctionResultStatus as GoalStatus
from textattack.shared import AttackedText

from textattack_hydra.baselines.shipped import ShippedRecipe
from textattack_hydra.errors import FewSubstitutesWarning, RunHalted, SetupError, VictimError
from textattack_hydra.plugin.goals import GOALS, Goal
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.runs.attacks import attack_kind
from textattack_hydra.runs.pool import Pool
from textattack_hydra.runs.preflight import Plan
from textattack_hydra.runs.records import Record, Status
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.similarity import CosineSimilarity, Similarity, load_encoder
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import apply_edits, find_words
from textattack_hydra.victims.victim import Victim

STATUSES: dict[int, Status] = {
    GoalStatus.SUCCEEDED: "success",
    GoalStatus.SEARCHING: "failure",
    GoalStatus.SKIPPED: "skipped",
}
# The names that TextAttack's recipes know a pair's fields by.
FIELD_NAMES = {1: ["text"], 2: ["premise", "hypothesis"]}


class Job(NamedTuple):
    row: Row
    attack: str


class Runner:
    def __init__(self, settings: Settings, plan: Plan, victim: Victim, source: SubstituteSource) -> None:
        self._settings, self._plan, self._victim, self._source = settings, plan, victim, source
        victim.classes, victim.rechecks = plan.labels.classes, plan.rechecks
        victim.classes.ordered = True  # the plan has numbered the labels to match
        victim.gives_scores = plan.gives_scores
        self._queued: deque[Job] = deque()
        self._pool: Pool[Record] = Pool()
        self._pooled = victim.through(self._pool.share)
        if not callable(settings.similarity):
            self._embed = self._pool.share(load_encoder(str(settings.similarity), settings.device).embed)
        self._kinds = {name: attack_kind(name, settings.effort) for name in plan.attacks}
        self._shipped = {
            name: ShippedRecipe(kind.shipped_recipe, victim)
            for name, kind in self._kinds.items()
            if kind.shipped_recipe
        }
        for kind in self._kinds.values():
            if kind.search:  # a wrong setting is refused before the run folder is made
                kind.search(self._similarity(), settings.max_modification_rate)

    def __len__(self) -> int:
        return len(self._queued) + len(self._pool)

    def advance(self, jobs: Sequence[Job], seconds: float = 0.0) -> list[Record]:
        """Take on more jobs, and work until one has finished and `seconds` have passed, or none is left."""
        self._queued.extend(jobs)
        until = time.monotonic() + seconds
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FewSubstitutesWarning)  # the checks before the run covered it
            while len(self) and (not self._pool.finished or time.monotonic() < until):
                if self._queued:
                    self._pool.start(partial(self._record, self._queued.popleft()))
                else:
                    self._pool.step()
        return self.collect()

    def collect(self) -> list[Record]:
        records, self._pool.finished = self._pool.finished, []
        return records

    def _record(self, job: Job) -> Record:
        labels, settings = self._plan.labels, self._settings
        label = None if job.row.label is None else labels.number(job.row.label)
        if job.row.label is not None and label is None:
            problem = f"{job.row.label!r} is not a class of the model" if job.row.label else "is blank"
            return error_record(job, "bad row", f"The label {problem}.")
        if not job.row.texts[-1].strip():
            return error_record(job, "bad row", "The text is empty.")
        goal = GOALS[self._kinds[job.attack].mode](
            self._victim if job.attack in self._shipped else self._pooled,
            self._plan.target,
            settings.seed,
            settings.budget,
            settings.batch_size,
            settings.time_limit or math.inf,
            self._pool.clock,
        )
        try:
            result = self._attack(job, goal, label)
        except (SetupError, RunHalted):
            raise
        except VictimError as error:
            record = error_record(job, "victim error", str(error))
        except Exception as error:  # one odd row must not end a run
            record = error_record(job, "attack error", f"{type(error).__name__}: {error}")
        else:
            record = _finished_record(job, goal, result)
        record.update({"queries": goal.num_queries, "seconds": round(self._pool.clock(), 5)})
        return record

    def _attack(self, job: Job, goal: Goal, label: int | None) -> GoalResult:
        texts, settings = job.row.texts, self._settings
        example = AttackedText(OrderedDict(zip(FIELD_NAMES[len(texts)], texts, strict=True)))
        rate, search = settings.max_modification_rate, self._kinds[job.attack].search
        if search is None:
            return self._shipped[job.attack].attack(goal, example, label, rate, settings.seed)
        method = search(self._similarity(), rate, settings.seed)
        Attack(goal, [], self._source, method, transformation_cache_size=1, constraint_cache_size=1)
        result, _ = goal.init_attack_example(example, label)
        return result if result.goal_status == GoalStatus.SKIPPED else method(result)

    def _similarity(self) -> Similarity:
        similarity = self._settings.similarity
        if callable(similarity):
            return similarity
        return CosineSimilarity(str(similarity), self._settings.device, self._embed)


def error_record(job: Job, reason: str, message: str | None) -> Record:
    row = job.row
    return Record(
        id=row.id,
        row=row.number,
        attack=job.attack,
        status="error",
        stop_reason=reason,
        context=row.texts[0] if len(row.texts) > 1 else None,
        original=row.texts[-1],
        adversarial=None,
        label=row.label,
        predicted=None,
        adversarial_label=None,
        target=None,
        edits=[],
        words=len(find_words(row.texts[-1])),
        queries=0,
        progress=[],
        front=[],
        proven_minimal=False,
        seconds=0.0,
        error=message,
    )


def _finished_record(job: Job, goal: Goal, result: GoalResult) -> Record:
    name = goal.victim.classes.name
    record = error_record(job, result.stop_reason, None)
    record.update(
        {
            "status": STATUSES[result.goal_status],
            "label": name(goal.true_class),
            "predicted": name(goal.original.answer.label or 0),
            "target": None if goal.target_class is None else name(goal.target_class),
            "edits": result.edits,
            "progress": result.progress,
            "front": result.pareto_front,
            "proven_minimal": result.proven_minimal,
        }
    )
    if record["status"] == "success":
        spans = [(edit["start"], edit["end"], edit["substitute"]) for edit in result.edits]
        record["adversarial"] = apply_edits(record["original"], spans)
        record["adversarial_label"] = result.class_name
    return record
