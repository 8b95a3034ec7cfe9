"""What the page's script is given. It rebuilds edited texts from their edits, to keep the page small."""

import hashlib
import json
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from textattack_hydra.edits import SYNONYMS, Edit
from textattack_hydra.evaluation.verdict import Demand, standing
from textattack_hydra.reporting.wording import headline_phrases
from textattack_hydra.stops import Stop
from textattack_hydra.store.decisions import DECISIONS
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import Run
from textattack_hydra.victims.label_sets import LABEL_SEPARATOR

SAVED_DECISIONS = "hydratext-decisions.json"
# In the order of the list of examples.
OUTCOMES = {
    "broke": "Broken",
    "doubtful": "Doubtful",
    "rejected": "Rejected",
    "held": "Held",
    "unsettled": "Unsettled",
    "wrong": "Wrong already",
    "exempt": "Left alone",
    "error": "Error",
}


def page_data(run: Run, summary: dict[str, Any], demand: Demand) -> dict[str, Any]:
    # The script applies the decisions itself, since a reader may undo those that the run holds.
    records = run.as_written
    identity = json.dumps([str(run.folder), run.manifest.fingerprints], sort_keys=True)
    write_again = ["hydratext", "report", str(run.folder)]
    return {
        "examples": [_example(record, demand) for record in records],
        "notRun": run.manifest.rows - len(records),
        "separator": LABEL_SEPARATOR if summary["settings"].get("multi_label") else None,
        "outcomes": list(OUTCOMES.items()),
        "reasons": {stop.value: stop.wording for stop in Stop},
        "characters": _character_names(records),
        "phrases": headline_phrases(summary)._asdict(),
        "stored": run.decisions.as_data(),
        "storageKey": f"hydratext-{hashlib.sha256(identity.encode()).hexdigest()[:16]}",
        "savedAs": SAVED_DECISIONS,
        "commands": {
            "add": shlex.join([*write_again, "--decisions", SAVED_DECISIONS]),
            # --decisions only adds to those in the folder, so it cannot take one away.
            "replace": f"{shlex.join(['cp', SAVED_DECISIONS, str(run.folder / DECISIONS)])} && "
            f"{shlex.join(write_again)}",
        },
    }


def _example(record: Record, demand: Demand) -> dict[str, Any]:
    found = {"edits": _edits(record.edits), "label": record.adversarial_label, "validity": record.validity}
    return {
        "row": record.row,
        "id": record.id,
        "standing": standing(record, demand),
        "attacked": record.was_attacked,
        "reason": record.stop_reason,
        "context": record.context,
        "text": record.original,
        "label": record.label,
        "predicted": record.predicted,
        "found": found if record.status == "success" else None,
        "doubtful": [{**flip, "edits": _edits(flip["edits"])} for flip in record.doubtful],
        "brokenBy": [kind for kind, breaks in record.kinds.items() if breaks],
        "queries": record.queries,
        "minimal": record.proven_minimal,
        "front": [(_edits(member["edits"]), member["score"], member["success"]) for member in record.front],
        "error": record.error,
    }


def _edits(edits: Iterable[Edit]) -> list[tuple[int, int, str, str]]:
    return [(edit["start"], edit["end"], edit["substitute"], edit.get("kind", SYNONYMS)) for edit in edits]


def _character_names(records: Sequence[Record]) -> dict[str, str]:
    """Of the characters that edits bring in, since a browser does not know their names."""
    edits = (
        edit
        for record in records
        for flip in (record.edits, *(each["edits"] for each in record.doubtful))
        for edit in flip
    )
    characters = {character for edit in edits for character in edit["substitute"] if not character.isascii()}
    return {character: unicodedata.name(character, "").lower() for character in characters}
