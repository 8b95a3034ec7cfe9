"""Trying a baseline's fault on a new model, where the fresh search found none."""

from dataclasses import replace
from random import Random

from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import Finding, SearchResult, attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.reader import Validation
from textattack_hydra.attack.referee import Referee
from textattack_hydra.edits import SYNONYMS, spans_of
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.validator.decisions import Decisions


def with_replay(
    fresh: Finding, fault: Record, example: Example, task: Task, gate: Gate, decisions: Decisions
) -> Finding:
    """It is confirmed like any flip, but has passed the validator already and is outside the budget."""
    spans, kinds = spans_of(fault.edits), [edit.get("kind", SYNONYMS) for edit in fault.edits]
    if fresh.edits or fresh.criterion.skip or decisions.rejects(example.text, spans):
        return fresh

    def propose(referee: Referee, _: Random) -> SearchResult:
        referee.cap = len(spans)
        referee.kinds.update(zip(spans, kinds, strict=True))
        referee.note(spans, next(referee.judge([example.input(spans)], [len(spans)])))
        return SearchResult(Stop.CONVERGED)

    own_gate = Gate(replace(gate.victim, purpose="replay"))
    again = attack_example(example, task, own_gate, propose, 1.0, 0, Validation())
    if again.edits:
        return replace(
            again,
            validity=fault.validity,
            progress=[[gate.queries, len(spans)]],
            doubtful=fresh.doubtful,
            kinds=fresh.kinds | ({kinds[0]: True} if len(set(kinds)) == 1 else {}),
        )
    if fresh.stop.settles and not again.stop.settles:  # nothing shows that the fault is gone
        return replace(fresh, stop=again.stop, unanswered=again.unanswered)
    return fresh
