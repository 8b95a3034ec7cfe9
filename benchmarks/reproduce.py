"""The paper's claims and its Table 7, and its Tables 3, 4 and 9 as CSV. Table 8 is in hardening_paper.py."""

from pathlib import Path

import pandas as pd

from benchmarks import victims
from benchmarks.cases import CASES, by_family, parse_options, read, run_folder, run_groups, shared_by
from benchmarks.common import print_table, shown
from textattack_hydra import report, transfer
from textattack_hydra.evaluation.metrics import summarise_examples
from textattack_hydra.reporting.tables import SIGNIFICANT

GROUPS = ["peers", "hydratext", "paper"]
# In each, the rest are tested against the first.
ON_ALL_ROWS = [["hydratext", "ls"], ["hydratext-decision", "gade", "texthacker"]]
ON_FEWER_ROWS = [
    ["hydratext", "ga", "pwws", "textfooler", "pso"],
    ["hydratext-decision", "hydratext-decision:original", "gade"],
]
PAPER = pd.read_csv(Path(__file__).with_name("paper.csv"), index_col=[0, 1, 2, 3])
# Table 7: the data, the victim, the other model, and the change in its accuracy with scores and without.
PAPER_TRANSFER = {("mr", "bert", "lstm"): (-21.00, -19.39), ("mr", "lstm", "bert"): (-16.86, -13.45)}
# By the paper's column: our key, and the scale and decimals to show it in.
COLUMNS = {
    "success": ("success_rate", 100, 1),
    "words": ("modification_rate", 100, 2),
    "similarity": ("similarity", 1, 3),
    "perplexity": ("perplexity", 1, 0),
    "errors": ("grammar_error_rise", 100, 1),
    "queries": ("queries", 1, 0),
}


def figures_by_case(attacks, examples):
    cases = shared_by(attacks, examples).groupby(["data", "model"], sort=False)
    return {case: summarise_examples(rows, attacks) for case, rows in cases}


def paired_test(figures, key):
    """None unless it has been made."""
    test = (figures["versus_first"] or {}).get(key)
    return test if test and test["n"] else None


def cell(figures, key, scale, decimals):
    test = paired_test(figures, key)
    return shown(figures[key], scale, decimals) + "†" * bool(test and test["p"] < SIGNIFICANT)


def print_pooled(comparisons, slices, names):
    """Words are over the rows that all the attacks of a comparison broke, so that they can be compared."""
    columns = COLUMNS | {"words": ("common_modification_rate", 100, 2)}
    rows = [
        [title, figures["counts"]["attacked"], f"`{attack}`", *(cell(figures, *columns[n]) for n in names)]
        for attacks in comparisons
        for title, examples in slices
        for attack, figures in summarise_examples(shared_by(attacks, examples), attacks).items()
    ]
    print_table(["victims", "rows", "attack", *names], rows)


def print_transfer(options):
    rows = []
    for case in CASES:
        for (data, victim, other), theirs in PAPER_TRANSFER.items():
            folder = run_folder("hydratext", case, options.out)
            if (data, victim) == (case.data, case.victim) and folder.exists():
                found = transfer(folder, victims.ensure(other, data, options.data))["attacks"]
                rows.append([f"{data}: {victim} to {other}"])
                for figures, printed in zip(found.values(), theirs, strict=True):
                    value, low, high = (
                        100 * figures["accuracy"]["change"][k] for k in ("value", "low", "high")
                    )
                    rows[-1].append(f"{value:.1f} [{low:.0f}, {high:.0f}] ({printed:.1f})")
    print_table(["", "with scores", "from labels alone"], rows)


def csv_lines(comparisons, examples):
    for attacks in comparisons:
        for (data, model), found in figures_by_case(attacks, examples).items():
            victim = model.partition("-")[0].replace("nli", "bert")
            for attack, figures in found.items():
                line = {"data": data, "model": model, "rows": figures["counts"]["attacked"], "attack": attack}
                line["tested_against"] = attacks[0] if attack != attacks[0] else None
                for name, (key, scale, decimals) in COLUMNS.items():
                    value, test = figures[key]["value"], paired_test(figures, key)
                    line[name] = None if value is None else round(value * scale, decimals)
                    line[f"{name}_p"] = test and f"{test['p']:.2g}"
                if (analogue := (data, victim, model.endswith("targeted"), attack)) in PAPER.index:
                    line |= PAPER.loc[analogue].add_prefix("paper_").to_dict()
                yield line


def main():
    options = parse_options(__doc__, GROUPS)
    run_groups(options)
    report(options.out / "paper", metrics=["similarity", "perplexity", "grammar"])
    every, fewer = read(["peers", "hydratext"], options.out), read(["paper"], options.out)
    print_pooled(ON_FEWER_ROWS, [("**all**", fewer)], COLUMNS)
    print_pooled(ON_ALL_ROWS, list(by_family(every)), ["success", "words", "queries"])
    print_transfer(options)
    lines = [*csv_lines(ON_ALL_ROWS, every), *csv_lines(ON_FEWER_ROWS, fewer)]
    pd.DataFrame(lines).dropna(axis=1, how="all").to_csv(options.out / "benchmarks.csv", index=False)


if __name__ == "__main__":
    main()
