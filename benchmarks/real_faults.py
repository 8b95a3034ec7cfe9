"""How many reported breaks a blind reader accepts.

    python -m benchmarks.real_faults sheet OUT DATA      # audit, and write OUT/sheet.jsonl, shuffled
    python -m benchmarks.real_faults score OUT CSV...    # a reader's id, kept and real, each 0 or 1

The reader gets only the sheet and the definition in docs/real-faults.md.
"""

import argparse
import hashlib
import json
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.common import print_table
from benchmarks.everyday import later_rows, model_of
from textattack_hydra import audit
from textattack_hydra.store.records import read_records

SAMPLES = {
    "banking77": {"rows": 300},
    "sms": {"per_class": 100},
    "ag_news": {"rows": 150},
    "spanish": {"rows": 200},
    "imdb": {"rows": 30},
    "sst2": {"rows": 150},
    "snli": {"rows": 150},
}
ENGLISH_SENTENCES = ("banking77", "sms", "ag_news", "sst2", "snli")
SETUPS = {
    "default": ({}, SAMPLES),
    "labels alone": ({"attack": "hydratext-fast-decision:learn"}, ("banking77", "sms", "spanish")),
    "synonyms": ({"edits": "synonyms"}, ENGLISH_SENTENCES),
    "no validator": ({"substitutes": "contextual", "validator": "off"}, ENGLISH_SENTENCES),
}


def audits(out, data):
    """Yields each one's folder."""
    for setup, (options, names) in SETUPS.items():
        for name in names:
            run = out / setup / name
            audit(
                later_rows(data, name),
                model_of(data, name),
                run,
                quiet=True,
                metrics=(),
                **SAMPLES[name],
                **options,
            )
            yield run


def write_sheet(out, runs, most):
    items, key = {}, []
    for run in runs:
        records = sorted(read_records(run), key=lambda record: record.row)
        flips = [record for record in records if record.status == "success"]
        drawn = []
        for flip in Random(0).sample(flips, min(most, len(flips))):
            item = {"task": run.name, "label": flip.label, "first text": flip.context}
            item |= {"original": flip.original, "edited": flip.adversarial}
            drawn.append(hashlib.sha256(json.dumps(item).encode()).hexdigest()[:6])
            items[drawn[-1]] = {name: value for name, value in item.items() if value}
        attacked = [record.queries for record in records if record.was_attacked]
        counts = {
            "rows": len(records),
            "flips": len(flips),
            "attacked": len(attacked),
            "queries": sum(attacked),
        }
        key.append({"setup": run.parent.name, "data": run.name, **counts, "drawn": drawn})
    out.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"id": code} | items[code], ensure_ascii=False) + "\n" for code in sorted(items))
    (out / "sheet.jsonl").write_text("".join(lines), encoding="utf-8")
    (out / "key.json").write_text(json.dumps(key))


def score(out, labels):
    """Readers are averaged. Pooled shares weigh each data set by its breaks."""
    verdicts = pd.concat(pd.read_csv(file, dtype={"id": str}) for file in labels).groupby("id").mean()
    runs = pd.read_json(out / "key.json", dtype=False)
    runs["read"] = runs["drawn"].map(len)
    for name in ("kept", "real"):
        runs[name] = runs["flips"] * [verdicts.loc[drawn, name].mean() for drawn in runs["drawn"]]
    counts = ["rows", "flips", "attacked", "queries", "read", "kept", "real"]
    pooled = runs.groupby("setup", as_index=False)[counts].sum().assign(data="all")
    print_table(
        [
            "set-up",
            "data",
            "rows",
            "breaks",
            "read",
            "label kept",
            "real",
            "real faults in 100 rows",
            "queries",
        ],
        [
            [
                *(run.setup, run.data, run.rows, run.flips, run.read),
                *(f"{part / run.flips:.0%}" if run.flips else "" for part in (run.kept, run.real)),
                f"{100 * run.real / run.rows:.1f}",
                f"{run.queries / run.attacked:.1f}",
            ]
            for run in pd.concat([runs, pooled]).sort_values("setup", kind="stable").itertuples()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["sheet", "score"])
    parser.add_argument("out", type=Path)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=50, help="flips drawn from each run")
    given = parser.parse_args()
    if given.step == "sheet":
        write_sheet(given.out, audits(given.out, given.paths[0]), given.most)
    else:
        score(given.out, given.paths)


if __name__ == "__main__":
    main()
