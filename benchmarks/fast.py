"""The fast search beside every other attack, with both sets of substitutes. Prints the docs' tables."""

import pandas as pd

from benchmarks.cases import COUNTER_FITTED_CASES, GROUPS, PAPER_CASES, trained_cases
from benchmarks.common import parser, print_table
from textattack_hydra.evaluation.metrics import at_budget
from textattack_hydra.evaluation.plots import plot_words_by_queries

FAST, BY_LABEL, HIGHEST = "hydratext-fast", "hydratext-fast-decision", "hydratext-fast:max"
SCORE_PEERS = ["ls", "hydratext", "textfooler", "pwws", "pso", "ga"]
LABEL_PEERS = ["hydratext-decision", "gade", "texthacker"]


def of(examples, attack):
    return examples[examples["attack"] == attack].set_index(["run", "row"])


def success(examples, attack):
    return 100 * of(examples, attack)["success"].mean()


def queries(examples, attack):
    return of(examples, attack)["queries"].mean()


def words(examples, attack, peer):
    """The ratio of words changed, on the rows that both broke."""
    both = pd.concat([of(examples, name)["words_changed"] for name in (attack, peer)], axis=1).dropna()
    ours, theirs = both.sum()
    return ours / theirs


def against_best(examples, attack, peers):
    return f"{success(examples, attack):.1f} / {max(success(examples, peer) for peer in peers):.1f}"


def score_line(examples):
    return [
        against_best(examples, FAST, SCORE_PEERS),
        f"{words(examples, FAST, 'ls'):.2f}",
        f"{queries(examples, FAST) / queries(examples, 'ls'):.2f}",
        *(against_best(at_budget(examples, budget), FAST, SCORE_PEERS) for budget in (50, 100, 200)),
        against_best(examples, HIGHEST, SCORE_PEERS),
        f"{words(examples, HIGHEST, 'hydratext'):.2f}",
        f"{queries(examples, HIGHEST) / queries(examples, 'hydratext'):.2f}",
    ]


def label_line(examples):
    cheaper = min(queries(examples, peer) for peer in ("gade", "texthacker"))
    early = at_budget(examples, 100)
    return [
        against_best(examples, BY_LABEL, LABEL_PEERS),
        f"{max(words(examples, BY_LABEL, peer) for peer in LABEL_PEERS):.2f}",
        f"{queries(examples, BY_LABEL) / cheaper:.2f}",
        against_best(early, BY_LABEL, LABEL_PEERS),
        f"{words(early, BY_LABEL, 'texthacker'):.2f}",
    ]


def slices(examples):
    yield "**all, pooled**", examples
    for substitutes, rows in examples.groupby("substitutes", sort=False):
        yield f"**{substitutes}, pooled**", rows
        yield from rows.groupby("dataset", sort=False)
    yield "both, LSTMs only", examples[examples["victim"] == "lstm"]
    yield "both, transformers only", examples[~examples["victim"].isin(["cnn", "lstm"])]


def print_tables(examples):
    print_table(
        ["attack", "success", "words against LS", "mean queries"],
        [
            [
                f"`{name}`",
                f"{success(examples, name):.1f}%",
                f"{words(examples, name, 'ls'):.2f}",
                f"{queries(examples, name):,.0f}",
            ]
            for name in [f"{FAST}:low", FAST, HIGHEST, *SCORE_PEERS, BY_LABEL, *LABEL_PEERS]
        ],
    )
    score = ["words", "queries", "success at 50", "at 100", "at 200", "max: success", "words", "queries"]
    label = ["words", "queries", "success at 100", "words at 100"]
    for header, line in [(score, score_line), (label, label_line)]:
        print_table(
            ["", "rows", "success", *header],
            [[name, f"{len(of(rows, FAST)):,}", *line(rows)] for name, rows in slices(examples)],
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--quick", action="store_true", help="20 rows for each small trained victim")
    options = arguments.parse_args()
    cases = trained_cases(20, 10) if options.quick else PAPER_CASES + COUNTER_FITTED_CASES
    runs = [
        case.run(options.data, options.out, group) for case in cases if not case.targeted for group in GROUPS
    ]
    examples = pd.concat(runs, ignore_index=True).query("attacked")
    print_tables(examples)
    plot_words_by_queries(examples, options.out / "words-by-queries.png")


if __name__ == "__main__":
    main()
