"""The paper's Tables 3, 4, 7 and 9 beside its own figures. Table 8 is in hardening_paper.py."""

from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks import victims
from benchmarks.cases import GROUPS, PAPER_CASES, Case
from benchmarks.common import parser, print_table, shown
from textattack_hydra import report, transfer
from textattack_hydra.evaluation.options import QUALITY_METRICS
from textattack_hydra.reporting.tables import SIGNIFICANT

PAPER = pd.read_csv(Path(__file__).with_name("paper.csv"), index_col=[0, 1, 2, 3]).sort_index()
# Table 7, by data set: score-based and then decision-based, each from BERT and then to it.
PAPER_TRANSFER = {
    "mr": (-21.00, -16.86, -19.39, -13.45),
    "imdb": (-15.49, -12.70, -12.64, -9.07),
    "ag_news": (-7.11, -12.70, -7.06, -9.07),
}
# The paper's column, our key, and the scale and decimals to show both in.
COLUMNS = [
    ("success", "success_rate", 100, 1),
    ("words", "modification_rate", 100, 1),
    ("similarity", "similarity", 1, 3),
    ("queries", "queries", 1, 0),
    ("errors", "grammar_error_rise", 100, 1),
    ("perplexity", "perplexity", 1, 0),
]
# The figures that the paper claims a lead in, and whether more is better.
CLAIMS = {"success_rate": 1, "modification_rate": -1, "similarity": 1, "perplexity": -1, "queries": -1}
QUICK_CASES = [Case("mr", kind, 60) for kind in victims.KINDS]
MODES = ("score", "decision")


def print_case(case, figures):
    rows = []
    for attack, ours in figures.items():
        analogue = case.victim if case.victim in victims.KINDS else "bert"
        theirs = PAPER.loc[case.dataset, analogue, case.targeted, attack]
        cells = [
            shown(ours[key], scale, decimals)
            + ("" if pd.isna(theirs[name]) else f" ({theirs[name]:,.{decimals}f})")
            for name, key, scale, decimals in COLUMNS
        ]
        rows.append([f"`{attack}`", *cells])
    attacked = figures["hydratext"]["counts"]["attacked"]
    print(f"### {case.dataset}, {case.victim}{', targeted' * case.targeted}: {attacked} rows\n")
    print_table(["attack", "success %", "words %", "similarity", "queries", "errors %", "perplexity"], rows)


def print_claims(results):
    """Each rival is tested against HydraText on the rows where both have the figure."""
    rows = []
    for rival in [*GROUPS["score"][1:], *GROUPS["decision"][1:]]:
        cells = []
        for key, sign in CLAIMS.items():
            tests = [figures[rival]["versus_first"][key] for figures in results.values()]
            leads = Counter(
                (test["difference"] * sign < 0) if test["n"] and test["p"] < SIGNIFICANT else None
                for test in tests
            )
            cells.append(f"{leads[True]} / {leads[None]} / {leads[False]}")
        rows.append([f"`{rival}`", *cells])
    print("Cases in which HydraText is significantly better / neither is / the rival is:\n")
    print_table(["against", "success", "words", "similarity", "perplexity", "queries"], rows)


def print_transfer(cases, options):
    folders = {(case.dataset, case.victim): case.folder for case in cases}
    directions = [(mode, *pair) for mode in MODES for pair in [("bert", "lstm"), ("lstm", "bert")]]
    rows = []
    for dataset in (name for name in PAPER_TRANSFER if (name, "bert") in folders):
        rows.append([dataset])
        for (mode, source, other), theirs in zip(directions, PAPER_TRANSFER[dataset], strict=True):
            run, model = (
                folders[dataset, source](options.out, mode),
                victims.ensure(other, dataset, options.data),
            )
            ours = transfer(run, model)["attacks"][GROUPS[mode][0]]["accuracy"]["change"]
            value, low, high = (100 * ours[part] for part in ("value", "low", "high"))
            rows[-1].append(f"{value:.1f} [{low:.0f}, {high:.0f}] ({theirs:.1f})")
    print_table(["change in accuracy", *(f"{mode}: {a} to {b}" for mode, a, b in directions)], rows)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--quick", action="store_true", help="60 rows of MR for each trained victim")
    options = arguments.parse_args()
    results = {}
    for case in QUICK_CASES if options.quick else PAPER_CASES:
        results[case] = {}
        for mode in MODES:
            case.run(options.data, options.out, mode)
            results[case] |= report(case.folder(options.out, mode), metrics=QUALITY_METRICS)["attacks"]
    print_claims(results)
    print_transfer(results, options)
    for case, figures in results.items():
        print_case(case, figures)


if __name__ == "__main__":
    main()
