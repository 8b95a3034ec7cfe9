"""How many reported breaks a blind reader accepts.

    python -m benchmarks.real_faults sheet OUT RUN...    # write OUT/sheet.jsonl, shuffled, and OUT/key.json
    python -m benchmarks.real_faults score OUT CSV...    # a reader's id, kept and real, each 0 or 1

A RUN is a folder SETUP/DATA, written by `hydratext audit --attack hydratext-fast`.
The reader gets only the sheet and the definition in docs/real-faults.md.
"""

import argparse
import hashlib
import json
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.common import print_table
from textattack_hydra.store.records import read_records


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
        counts = {"rows": len(records), "flips": len(flips)}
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
    counts = ["rows", "flips", "read", "kept", "real"]
    pooled = runs.groupby("setup", as_index=False)[counts].sum().assign(data="all")
    print_table(
        ["set-up", "data", "rows", "breaks", "read", "label kept", "real", "real faults in 100 rows"],
        [
            [
                *(run.setup, run.data, run.rows, run.flips, run.read),
                *(f"{part / run.flips:.0%}" if run.flips else "" for part in (run.kept, run.real)),
                f"{100 * run.real / run.rows:.1f}",
            ]
            for run in pd.concat([runs, pooled]).sort_values("setup", kind="stable").itertuples()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["sheet", "score"])
    parser.add_argument("out", type=Path)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=60, help="flips drawn from each run")
    given = parser.parse_args()
    if given.step == "sheet":
        write_sheet(given.out, given.paths, given.most)
    else:
        score(given.out, given.paths)


if __name__ == "__main__":
    main()
