"""A run's records as the user's decisions leave them. The records themselves are never rewritten."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from textattack_hydra.edits import SYNONYMS, Doubtful, spans_of
from textattack_hydra.files.atomic import write_json
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import Record
from textattack_hydra.substitutes.words import apply_edits
from textattack_hydra.validator.decisions import Decisions

DECISIONS = "decisions.json"


def read_decisions(folder: Path) -> Decisions:
    return Decisions.read(folder / DECISIONS) if (folder / DECISIONS).exists() else Decisions()


def add_decisions(folder: Path, new: Decisions) -> Decisions:
    """They stay with the folder, so every later command on it honours them."""
    every = read_decisions(folder).then(new)
    if new.entries:
        write_json(folder / DECISIONS, every.as_data())
    return every


def decided(record: Record, decisions: Decisions) -> Record:
    if not decisions.entries or not record.was_attacked:
        return record
    text = record.original
    if record.edits and decisions.rejects(text, spans_of(record.edits)):
        rejected = Doubtful(edits=record.edits, label=record.adversarial_label, validity=record.validity or 0)
        # The search ended at that flip, so nothing shows that the row would have held.
        lost: dict[str, Any] = {
            "adversarial": None,
            "adversarial_label": None,
            "edits": [],
            "progress": [],
            "kinds": {},
            "replayed": False,
        }
        record = replace(
            record, status="failure", stop_reason=Stop.REJECTED, proven_minimal=False, validity=None, **lost
        )
        record = replace(record, doubtful=[rejected, *record.doubtful])
    accepted = [flip for flip in record.doubtful if decisions.accepts(text, spans_of(flip["edits"]))]
    if record.edits or not accepted:
        return record
    flip = accepted[0]
    kinds = {edit.get("kind", SYNONYMS) for edit in flip["edits"]}
    return replace(
        record,
        status="success",
        stop_reason=Stop.CONVERGED,
        adversarial=apply_edits(text, spans_of(flip["edits"])),
        adversarial_label=flip["label"],
        edits=flip["edits"],
        validity=flip["validity"],
        kinds=record.kinds | dict.fromkeys(kinds if len(kinds) == 1 else (), True),
        doubtful=[other for other in record.doubtful if other is not flip],
    )
