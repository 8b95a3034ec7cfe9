"""The paper's Table 8 on the small BERT, with a control and the strong schedule."""

from benchmarks import victims
from benchmarks.common import FILES, averaging_encoder, parser, print_table, shown
from textattack_hydra import harden

SCHEDULES = {
    "control: the original rows alone": {"share": 0},
    "`paper`": {},
    "`strong`": {"schedule": "strong"},
}
LEARNING_RATE = 3e-4  # a model this small needs far more than BERT's usual rate


def change(figure, scale, decimals):
    low, high = (f"{figure['change'][end] * scale:+.{decimals}f}" for end in ("low", "high"))
    return f"{shown(figure['after'], scale, decimals)} [{low}, {high}]"


def harden_bert(dataset, name, options, **schedule):
    return harden(
        victims.training_file(dataset, options.data),
        victims.ensure("bert", dataset, options.data),
        options.out / "hardening" / f"{dataset}-{name}",
        options.data / FILES[dataset],
        **{"learning_rate": LEARNING_RATE, "rows": options.rows} | schedule,
        substitutes="wordnet",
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
                    ["before", 0, *(shown(changes[key]["before"], *columns[key]) for key in columns), ""]
                )
            ratio = words["after"]["value"] / words["before"]["value"]
            cells = (change(changes[key], *columns[key]) for key in columns)
            rows.append([name, f"{summary['added_rows']:,}", *cells, f"{ratio:.2f}x"])
        header = ["rows added", "clean accuracy %", "success %", "words changed", "similarity", "words"]
        print_table([dataset, *header], rows)


if __name__ == "__main__":
    main()
