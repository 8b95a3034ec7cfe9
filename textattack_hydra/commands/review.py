"""Let people judge the examples: write a blind sheet, and report on the filled copies."""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation import ratings
from textattack_hydra.evaluation.ratings import CLASS, ITEM, NATURALITY, TEXT, Entry, Group, Key, Review
from textattack_hydra.files.tables import write_sheet
from textattack_hydra.store.manifest import read_manifest
from textattack_hydra.store.records import Record
from textattack_hydra.store.run import read_run
from textattack_hydra.victims.classes import class_key

SHEET = "sheet.csv"
KEY = "key.json"
INSTRUCTIONS = "instructions.txt"

_INSTRUCTIONS = """\
Work alone, on your own copy of {sheet}. Read each text, after its context if it has one, and fill in:

class       the one that fits best: {classes}
naturality  who wrote it? 1 a machine, 2 more likely a machine, 3 not sure, 4 more likely a person, 5 a person

Leave a cell empty to skip it. Do not change the item column. Save the sheet as .xlsx or as UTF-8 CSV.
"""


def write_review(
    runs: Sequence[str | Path], out: str | Path, examples: int | None = None, seed: int = 0
) -> Path:
    """Write a sheet of up to `examples` successes an attack and as many originals. Returns its path."""
    out = Path(out)
    if examples is not None and examples < 1:
        raise SetupError("--examples must be 1 or more.")
    for name in (SHEET, KEY, INSTRUCTIONS):
        if (out / name).exists():
            raise SetupError(f"{out / name} exists, and its review may be under way. Choose another --out.")
    runs = list({Path(run).resolve(): run for run in runs}.values())
    key = _draw(runs, examples, seed)
    # An item's code is a hash, so sorting by it shuffles the sheet.
    shown = dict(sorted(ratings.entries_by_item(key).items()))
    context = ["context"] if any(entry["context"] is not None for entry in shown.values()) else []
    write_sheet(
        out / SHEET,
        [ITEM, *context, TEXT, CLASS, NATURALITY],
        ([item, *[entry["context"]] * len(context), entry["text"], "", ""] for item, entry in shown.items()),
    )
    (out / KEY).write_text(json.dumps(key, indent=1), encoding="utf-8")
    instructions = _INSTRUCTIONS.format(sheet=SHEET, classes=", ".join(key["classes"]))
    (out / INSTRUCTIONS).write_text(instructions, encoding="utf-8")
    return out / SHEET


def read_review(key: str | Path, sheets: Sequence[str | Path], encoding: str | None = None) -> Review:
    """Report on one filled sheet a rater. `key` is the review's folder, or the key file in it."""
    path = Path(key) / KEY if Path(key).is_dir() else Path(key)
    try:
        answers = msgspec.convert(json.loads(path.read_bytes()), Key)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{path} is not a review's key. Name the folder that `review write` made."
        ) from error
    if not sheets or len({Path(sheet).resolve() for sheet in sheets}) < len(sheets):
        raise SetupError("Name each rater's filled sheet once.")
    return ratings.tally(answers, [ratings.read_sheet(Path(sheet), answers, encoding) for sheet in sheets])


def _code(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def _attacked(run: str | Path) -> Iterator[Record]:
    return (record for record in read_run(run).records if record.was_attacked)


def _entry(run: str | Path, record: Record, text: str, seed: int) -> Entry:
    return {
        "item": "t-" + _code(seed, record.context, text),  # the letter keeps it from becoming a number
        "run": str(run),
        "id": record.id,
        "context": record.context,
        "text": text,
        "label": record.label or record.predicted or "",
    }


def _draw(runs: Sequence[str | Path], examples: int | None, seed: int) -> Key:
    successes: dict[tuple[str | Path, str], list[tuple[str, Entry]]] = {}
    attacked: Counter[tuple[str | Path, str]] = Counter()
    originals: dict[str, Entry] = {}
    for run in runs:
        for attack in read_manifest(run).settings["attacks"]:
            successes[run, attack] = []
        for record in _attacked(run):
            # Every attack draws in this one order, so they are judged on the same rows where they can be.
            place = _code("row", seed, record.context, record.original)
            attacked[run, record.attack] += 1
            if record.original.strip():
                originals[place] = _entry(run, record, record.original, seed)
            if record.adversarial is not None:
                successes[run, record.attack].append((place, _entry(run, record, record.adversarial, seed)))
    names = Counter(attack for _, attack in successes)
    groups: list[Group] = []
    used: set[str] = set()
    for (run, attack), found in successes.items():
        drawn = heapq.nsmallest(examples or len(found), found, key=lambda success: success[0])
        used.update(place for place, _ in drawn)
        rate = len(found) / attacked[run, attack] if attacked[run, attack] else None
        name = attack if names[attack] == 1 else f"{attack} ({run})"
        groups.append({"name": name, "success_rate": rate, "entries": [entry for _, entry in drawn]})
    if not used:
        raise SetupError("These runs have no successful attacks to review.")
    # An original beside its own adversarial copy would give both away, so other rows come first.
    count = max(len(group["entries"]) for group in groups)
    places = heapq.nsmallest(count, originals, key=lambda place: (place in used, place))
    groups.append(
        {"name": "originals", "success_rate": None, "entries": [originals[place] for place in places]}
    )
    return {"classes": _classes(runs), "groups": groups}


def _classes(runs: Sequence[str | Path]) -> list[str]:
    found = []
    for run in runs:
        # A model that gives only labels may declare no classes.
        seen = {
            name for record in _attacked(run) for name in (record.predicted, record.adversarial_label) if name
        }
        found.append({class_key(name): name for name in [*read_manifest(run).classes, *sorted(seen)]})
    widest = max(found, key=len)
    if any(not classes.keys() <= widest.keys() for classes in found):
        lists = " and ".join(str(list(classes.values())) for classes in found)
        raise SetupError(f"These runs have different classes: {lists}. Review them separately.")
    return list(widest.values())
