"""The fast searches beside the strongest other attacks, by family of victim. Prints the docs' tables."""

import pandas as pd

from benchmarks.cases import by_family, parse_options, read, run_groups, shared_by
from benchmarks.common import print_table
from textattack_hydra.evaluation.metrics import EXAMPLE, at_budget
from textattack_hydra.evaluation.plots import plot_words_by_queries
from textattack_hydra.store.table import is_table

GROUPS = ["peers", "learning", "fast"]
FRUGAL = "frugal"
BY_SCORE = ["hydratext-fast:learn", "hydratext-fast"]
BY_LABEL = ["hydratext-fast-decision:learn", "hydratext-fast-decision"]
SCORE_PEERS = ["ls"]
LABEL_PEERS = ["gade", "texthacker"]


def of(examples, attack):
    return examples[examples["attack"] == attack].set_index(EXAMPLE)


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


def score_line(examples, attack, peers):
    return {
        "success": against_best(examples, attack, peers),
        "words": f"{words(examples, attack, 'ls'):.2f}",
        "queries": f"{queries(examples, attack) / queries(examples, 'ls'):.2f}",
        "success at 50": against_best(at_budget(examples, 50), attack, peers),
    }


def label_line(examples, attack, peers):
    cheaper = min(queries(examples, peer) for peer in ("gade", "texthacker"))
    return {
        "success": against_best(examples, attack, peers),
        "words": f"{max(words(examples, attack, peer) for peer in peers):.2f}",
        "queries": f"{queries(examples, attack) / cheaper:.2f}",
    }


def print_tables(examples):
    present = set(examples["attack"])
    print_table(
        ["attack", "success", "words against LS", "mean queries"],
        [
            [
                f"`{name}`",
                f"{success(examples, name):.1f}%",
                f"{words(examples, name, 'ls'):.2f}",
                f"{queries(examples, name):,.0f}",
            ]
            for name in [*BY_SCORE, *SCORE_PEERS, *BY_LABEL, *LABEL_PEERS]
            if name in present
        ],
    )
    for attacks, rivals, line in [(BY_SCORE, SCORE_PEERS, score_line), (BY_LABEL, LABEL_PEERS, label_line)]:
        peers = [name for name in rivals if name in present]
        lines = [
            {"attack": f"`{attack}`", "victims": family, "rows": f"{len(of(rows, attack)):,}"}
            | line(rows, attack, peers)
            for attack in attacks
            for family, rows in by_family(examples)
        ]
        print_table(lines[0], [each.values() for each in lines])


def print_frugal(frugal, examples):
    """Our success on a budget of 50 queries, beside the best peer's within 200."""
    both = pd.concat([frugal, at_budget(examples[examples["attack"].isin(LABEL_PEERS)], 200)])
    lines = [[family, against_best(rows, BY_LABEL[0], LABEL_PEERS)] for family, rows in by_family(both)]
    print_table(["victims", "success at 50 / at 200"], lines)


def main():
    options = parse_options(__doc__, [*GROUPS, FRUGAL])
    run_groups(options)
    examples = read([group for group in GROUPS if is_table(options.out / group)], options.out)
    examples = shared_by(examples["attack"].unique(), examples)
    print_tables(examples)
    if is_table(options.out / FRUGAL):
        print_frugal(read([FRUGAL], options.out), examples)
    plot_words_by_queries(examples, options.out / "words-by-queries.png")


if __name__ == "__main__":
    main()
