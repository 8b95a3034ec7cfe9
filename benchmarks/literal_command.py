"""The literal `textattack attack` command on SST-2 and SNLI, in both modes, by its own summary."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import DISTILBERT, FILES, NLI, parser, print_table

DATASET_FILE = Path(__file__).with_name("dataset_file.py")
TARGETS = "target={0:1,1:0,2:[0,1]}"  # eq. 8, in the NLI model's class numbers
AS_PRINTED = "hydratext-decision^start='original'"
RUNS = [
    *(("sst2", DISTILBERT, 100, recipe) for recipe in ("hydratext", AS_PRINTED)),
    *(
        ("snli", NLI, 50, recipe)
        for recipe in ("hydratext", AS_PRINTED, f"hydratext^{TARGETS}", f"{AS_PRINTED},{TARGETS}")
    ),
]
FIGURES = ("Attack success rate:", "Average perturbed word %:", "Avg num queries:")


def arguments_for(recipe, model, rows):
    return [
        *("attack", "--recipe", recipe, "--model-from-huggingface", model),
        *("--dataset-from-file", str(DATASET_FILE), "--num-examples", str(rows)),
    ]


def main():
    options = parser(__doc__).parse_args()
    (folder := options.out / "literal").mkdir(parents=True, exist_ok=True)
    table = []
    for number, (dataset, model, rows, recipe) in enumerate(RUNS):
        summary = folder / f"{number}.json"
        if not summary.exists():
            logs = ["--log-summary-to-json", summary, "--log-to-txt", summary.with_suffix(".txt")]
            command = [
                Path(sys.executable).with_name("textattack"),
                *arguments_for(recipe, model, rows),
                *logs,
            ]
            environment = os.environ | {"DATA": str(options.data / FILES[dataset])}
            subprocess.run(
                [*command, "--disable-stdout"], env=environment, check=True, stdout=subprocess.DEVNULL
            )
        results = json.loads(summary.read_text())["Attack Results"]
        table.append([dataset, f"`{recipe}`", rows, *(results[name] for name in FIGURES)])
    print_table(["data", "recipe", "rows", "success %", "words %", "queries"], table)


if __name__ == "__main__":
    main()
