"""Run folders made by hand, for testing what reads them."""

import json
import re

from textattack_hydra.evaluation import metrics
from textattack_hydra.store.manifest import FORMAT_VERSION, MANIFEST
from textattack_hydra.store.records import RESULTS
from textattack_hydra.store.run import read_run

TEXT = "a fine film with a good cast and great music"
SWAPS = {"fine": "okay", "good": "decent", "great": "big"}


def edits_of(text, swaps):
    return [
        {"start": word.start(), "end": word.end(), "original": word[0], "substitute": swaps[word[0]]}
        for word in re.finditer(r"\w+", text)
        if word[0] in swaps
    ]


def record(row, status, stop_reason, **fields):
    text = fields.get("original", TEXT)
    return {
        "id": str(row),
        "row": row,
        "attack": "hydratext",
        "status": status,
        "stop_reason": stop_reason,
        "context": None,
        "original": text,
        "adversarial": None,
        "label": "positive",
        "predicted": "positive",
        "adversarial_label": None,
        "target": None,
        "edits": [],
        "words": len(text.split()),
        "queries": 1,
        "progress": [],
        "front": [],
        "proven_minimal": False,
        "seconds": 0.5,
        "error": None,
        **fields,
    }


def success(row, changed=1, queries=50, original=TEXT, swaps=None, **fields):
    """A success that makes the given swaps, or else the first `changed` of SWAPS."""
    swaps = swaps or dict(list(SWAPS.items())[:changed])
    edits = edits_of(original, swaps)
    defaults = {
        "original": original,
        "adversarial": re.sub(r"\w+", lambda word: swaps.get(word[0], word[0]), original),
        "adversarial_label": "negative",
        "edits": edits,
        "queries": queries,
        "progress": [[queries, len(edits)]],
        "front": [
            {"edits": [], "score": 0.05, "success": False},
            {"edits": edits, "score": 1.0, "success": True},
        ],
    }
    return record(row, "success", "converged", **defaults | fields)


def edit(text, original, substitute, kind):
    """With an empty `original`, the substitute is appended."""
    start = text.index(original) if original else len(text)
    span = {"start": start, "end": start + len(original)}
    return span | {"original": original, "substitute": substitute, "kind": kind}


def broken_by(row, kind, old, new, original=TEXT, **fields):
    """A success with one edit of any kind."""
    edits = [edit(original, old, new, kind)]
    adversarial = original[: edits[0]["start"]] + new + original[edits[0]["end"] :]
    defaults = {"edits": edits, "adversarial": adversarial, "progress": [[50, 1]], "front": []}
    return success(row, original=original, **defaults | {"kinds": {kind: True}} | fields)


def doubtful(row, swaps, original=TEXT, **fields):
    flip = {"edits": edits_of(original, swaps), "label": "negative", "validity": 0.2}
    return failure(row, "doubtful", original=original, doubtful=[flip], **fields)


def failure(row, stop_reason="converged", queries=200, **fields):
    return record(row, "failure", stop_reason, queries=queries, **fields)


def misclassified(row, **fields):
    return record(row, "skipped", "misclassified", **{"predicted": "negative", **fields})


def error(row, stop_reason="victim error", **fields):
    return record(row, "error", stop_reason, **{"predicted": None, "error": "HTTP 500", **fields})


def write_run(folder, records, rows=None, **settings):
    defaults = {
        "attacks": list(dict.fromkeys(each["attack"] for each in records)) or ["hydratext"],
        "data": "reviews.csv",
        "model": "model.py:predict",
        "mode": "score",
        "budget": 200,
        "substitutes": "lexicon",
        "edits": ["synonyms"],
        "validator": "off",
        "similarity": "minilm",
        "max_modification_rate": 0.25,
        "target": None,
        "seed": 0,
        "precision": "float32",
        "labelled": True,
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "settings": defaults | settings,
        "fingerprints": {"data": "0123abcd", "model": "4567ef01"},
        "versions": {"textattack-hydra": "0.1.0"},
        "classes": ["negative", "positive"],
        "rows": len({each["row"] for each in records}) if rows is None else rows,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).write_text(json.dumps(manifest))
    (folder / RESULTS).write_text("".join(json.dumps(each) + "\n" for each in records))
    return folder


def summarise(folder):
    run = read_run(folder)
    return metrics.summarise(run, metrics.examples_of(run))
