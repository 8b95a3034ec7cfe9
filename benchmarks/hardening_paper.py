"""The paper's Table 8 on the small BERT, with a control and the strong schedule."""

from pathlib import Path

import pandas as pd

from benchmarks import victims
from benchmarks.common import FILES, averaging_encoder, parser, print_table, shown
from textattack_hydra import harden
from textattack_hydra.evaluation.metrics import load_examples

SCHEDULES = {
    "control: the original rows alone": {"share": 0},
    "`paper`": {},
    "`--share 0.25 --rounds 2`": {"share": 0.25, "rounds": 2},
    "`strong`": {"schedule": "strong"},
}
LEARNING_RATE = 3e-4  # a model this small needs far more than BERT's usual rate


def change(figure, scale, decimals):
    low, high = (f"{figure['change'][end] * scale:+.{decimals}f}" for end in ("low", "high"))
    return f"{shown(figure['after'], scale, decimals)} [{low}, {high}]"


def common_ratio(folder):
    """Of words changed, on the rows that broke both times. The hardest rows drop out of the plain mean."""
    sides = [load_examples(folder / side).set_index("row")["words_changed"] for side in ("before", "after")]
    before, after = pd.concat(sides, axis=1).dropna().sum()
    return after / before


def harden_bert(dataset, name, options, **schedule):
    return harden(
        victims.training_file(dataset, options.data),
        victims.ensure("bert", dataset, options.data),
        options.out / "hardening" / f"{dataset}-{name}",
        options.data / FILES[dataset],
        **{"schedule": "paper", "learning_rate": LEARNING_RATE, "rows": options.rows} | schedule,
        substitutes="wordnet",
        validator="off",
        similarity=averaging_encoder(),
        min_words=10,
        max_words=100,
        batch_size=128,
        quiet=True,
    )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=300, help="held-out rows to attack")
    arguments.add_argument("--datasets", nargs="+", default=["mr", "imdb"])
    options = arguments.parse_args()
    columns = {
        "clean_accuracy": (100, 1),
        "success_rate": (100, 1),
        "words_changed": (1, 2),
        "similarity": (1, 3),
    }
    for dataset in options.datasets:
        rows = []
        for number, (name, schedule) in enumerate(SCHEDULES.items()):
            summary = harden_bert(dataset, number, options, **schedule)
            changes, words = summary["changes"], summary["changes"]["words_changed"]
            if not rows:
                rows.append(
                    ["before", 0, *(shown(changes[key]["before"], *columns[key]) for key in columns), "", ""]
                )
            ratios = (
                words["after"]["value"] / words["before"]["value"],
                common_ratio(Path(summary["model"]).parent),
            )
            cells = (change(changes[key], *columns[key]) for key in columns)
            rows.append([name, f"{summary['added_rows']:,}", *cells, *(f"{ratio:.2f}x" for ratio in ratios)])
        header = [
            "rows added",
            "clean accuracy %",
            "success %",
            "words changed",
            "similarity",
            "words",
            "on common rows",
        ]
        print_table([dataset, *header], rows)


if __name__ == "__main__":
    main()
