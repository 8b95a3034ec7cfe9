"""Each command's wall time and peak memory, on a usual input and on one ten times as large."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import victims
from benchmarks.common import parser, print_table, timed

SIZES = (40, 400)
# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(folder, *arguments):
    command = [Path(sys.executable).with_name("hydratext"), *arguments]
    seconds, kilobytes = timed(subprocess.check_output, [sys.executable, "-c", LAUNCH, *command], cwd=folder)
    return f"{seconds:.1f} s, {int(kilobytes) / 1024:,.0f} MB"


def measure_all(data, rows):
    cnn, bert = (victims.ensure(kind, "mr", data) for kind in ("cnn", "bert"))
    wordnet = ("--substitutes", "wordnet")
    with TemporaryDirectory() as folder:
        reviews = pd.read_csv(victims.training_file("mr", data))
        reviews.head(rows).to_csv(Path(folder) / "rows.csv", index=False)
        reviews.tail(rows // 10).to_csv(Path(folder) / "held.csv", index=False)
        commands = {
            "--help": [],
            "audit": ["rows.csv", "--model", cnn, "--out", "audit"],
            "compare": ["rows.csv", "--model", cnn, "--attacks", "hydratext-fast,pwws", "--out", "compare"],
            "report": ["audit"],
            "transfer": ["audit", "--model", bert],
            "harden": ["rows.csv", "--model", bert, "--held-out", "held.csv", *wordnet, "--out", "harden"],
            "review write": ["audit", "--out", "review"],
        }
        cells = {name: measure(folder, *name.split(), *rest) for name, rest in commands.items()}
        sheet = pd.read_csv(Path(folder) / "review" / "sheet.csv")
        sheet.assign(**{"class": "positive", "naturality": 3}).to_csv(
            Path(folder) / "filled.csv", index=False
        )
        return cells | {"review read": measure(folder, "review", "read", "review", "filled.csv")}


def main():
    data = parser(__doc__).parse_args().data.resolve()
    small, large = (measure_all(data, rows) for rows in SIZES)
    print_table(
        ["command", *(f"{rows:,} rows" for rows in SIZES)], [[f"`{n}`", small[n], large[n]] for n in small]
    )


if __name__ == "__main__":
    main()
