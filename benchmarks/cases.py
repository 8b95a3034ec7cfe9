"""The data sets and victims that the benchmarks attack under the paper's protocol, and the groups of attacks.

Each group is one `table`, in a folder of its own, so that it can be run again without the others.
"""

import shelve
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from benchmarks import common, victims
from benchmarks.common import COUNTER_FITTED, FILES, NLI, Remembering, averaging_encoder
from textattack_hydra import table
from textattack_hydra.defaults import QUERY_BUDGET
from textattack_hydra.evaluation.metrics import EXAMPLE, load_examples
from textattack_hydra.store.table import RUNS
from textattack_hydra.victims.local.load import load_classifier

FAMILIES = {
    **dict.fromkeys(victims.BAGS, "bag of words"),
    **dict.fromkeys(("cnn", "lstm"), "CNN and LSTM"),
    "bert": "transformer",
    "nli": "NLI",
}
NLI_BUDGET = 500  # TextHacker's own on pairs. The model is a hundred times slower than the others.
# Eq. 8.
NLI_TARGETS = {
    "contradiction": "entailment",
    "entailment": "contradiction",
    "neutral": ["entailment", "contradiction"],
}


class Case(NamedTuple):
    data: str
    victim: str
    rows: int
    substitutes: str = "wordnet"
    targeted: bool = False

    @property
    def model(self):
        """Its name in a table."""
        return self.victim + "-counter-fitted" * (self.substitutes != "wordnet") + "-targeted" * self.targeted

    def substitutes_in(self, data_folder):
        return "wordnet" if self.substitutes == "wordnet" else str(data_folder / COUNTER_FITTED)


class Group(NamedTuple):
    attacks: list[str]
    cases: list[Case]
    budget: int = QUERY_BUDGET


# Enough rows that each victim gets at least 200 of them right.
CASES = [
    Case("mr", "linear", 275),
    Case("mr", "characters", 275),
    Case("mr", "lstm", 265, "counter-fitted"),
    Case("mr", "bert", 275),
    Case("imdb", "network", 245, "counter-fitted"),
    Case("ag_news", "cnn", 235),
    Case("snli", "nli", 250),
]
# On longer texts, the paper's two searches need thousands of queries a row.
SENTENCE_CASES = [case for case in CASES if case.data in ("mr", "snli")]
# A smaller sample is part of a larger one, so these rows are among those above.
SMALL_CASES = [
    Case("mr", "linear", 30),
    Case("mr", "lstm", 30, "counter-fitted"),
    Case("mr", "bert", 30),
    Case("imdb", "network", 12, "counter-fitted"),
    Case("snli", "nli", 30),
    Case("snli", "nli", 30, targeted=True),
]
OPTIONS = {"min_words": 10, "max_words": 100, "batch_size": 128, "in_flight": 256}
QUICK_ROWS = 20
FAST = ["hydratext-fast", "hydratext-fast-decision"]
GROUPS = {
    "peers": Group(["ls", "gade", "texthacker"], CASES),
    "hydratext": Group(["hydratext", "hydratext-decision"], SENTENCE_CASES),
    "paper": Group(
        [
            "hydratext",
            "ga",
            "pwws",
            "textfooler",
            "pso",
            "hydratext-decision",
            "hydratext-decision:original",
            "gade",
        ],
        SMALL_CASES,
    ),
    "fast": Group(FAST, CASES),
    "learning": Group([f"{name}:learn" for name in FAST], CASES),
    # A longer run that is cut short afterwards has had more answers to learn from.
    "frugal": Group(["hydratext-fast-decision:learn"], CASES, budget=50),
}


def parse_options(description, groups):
    arguments = common.parser(description)
    arguments.add_argument("--quick", action="store_true", help=f"only {QUICK_ROWS} rows of each case on MR")
    arguments.add_argument(
        "--run",
        nargs="*",
        choices=groups,
        default=groups,
        help="the groups of attacks to run or resume; the rest are read as they are",
    )
    options = arguments.parse_args()
    if options.quick:
        options.out /= "quick"
    return options


def run_groups(options):
    for group in options.run:
        cases = GROUPS[group].cases
        if options.quick:
            cases = [case._replace(rows=QUICK_ROWS) for case in cases if case.data == "mr"]
        run(group, cases, options.data, options.out)


def run(group, cases, data, out):
    plan = {}
    for case in cases:
        of_data = plan.setdefault(case.data, {"source": data / FILES[case.data], "models": {}})
        of_data["models"][case.model] = {
            "source": load_victim(case.victim, case.data, data, out),
            "rows": case.rows,
            "budget": min(GROUPS[group].budget, NLI_BUDGET if case.victim == "nli" else QUERY_BUDGET),
            "substitutes": case.substitutes_in(data),
            "target": NLI_TARGETS if case.targeted else None,
        }
    table(out / group, data=plan, attacks=GROUPS[group].attacks, similarity=averaging_encoder(), **OPTIONS)


def read(groups, out):
    """The attacked rows, with their `family`. `run` names the case, so that rows pair up across groups."""
    examples = pd.concat([load_examples(out / group) for group in groups], ignore_index=True)
    return (
        examples.query("attacked")
        .assign(
            run=lambda rows: rows["data"] + ", " + rows["model"],
            family=lambda rows: rows["model"].str.partition("-")[0].map(FAMILIES),
        )
        .drop_duplicates([*EXAMPLE, "attack"])
    )


def run_folder(group, case, out):
    return out / group / RUNS / case.data / case.model / "seed-0"


def shared_by(attacks, examples):
    """Those attacks, on the rows that they all have."""
    own = examples[examples["attack"].isin(attacks)]
    return own[own.groupby(EXAMPLE)["attack"].transform("size") == len(attacks)]


def by_family(examples):
    yield "**all**", examples
    yield from examples.groupby("family", sort=False)


@cache
def load_victim(kind, dataset, data, out):
    if kind == "nli":  # slow enough that its answers are worth keeping from one run to the next
        out.mkdir(parents=True, exist_ok=True)
        return Remembering(load_classifier(NLI), shelve.open(out / "nli-answers"))
    source = victims.ensure(kind, dataset, data)
    if kind not in victims.BAGS:
        return Remembering(load_classifier(source))
    pipeline = getattr(victims, f"{kind}_{dataset}")
    probabilities = partial(pipeline.predict_proba)
    probabilities.classes = list(pipeline.classes_)
    return Remembering(probabilities)
