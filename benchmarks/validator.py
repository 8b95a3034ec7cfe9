"""The validator against people's ratings, label-changing edits, and the model-labelled edits and flips."""

import random
import time
import zlib
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.common import parser, print_table
from textattack_hydra.validator.cases import PASS_MARK, Case
from textattack_hydra.validator.local import LocalValidator
from textattack_hydra.validator.network import load_network
from textattack_hydra.validator.signals.record import pair_of, record_signals
from tools import fit_validator as fitting

FOLDS, TIMED_EDITS = 10, 128


def checksums(texts):
    return np.array([zlib.crc32(text.encode()) for text in texts])


def halves(table):
    """The design was chosen with the originals of even checksum in view."""
    odd = checksums(table.original) % 2 == 1
    return {"all": table, "not looked at in design": table[odd]}


def against_people(data, cache):
    table, differences = fitting.read_rated(data)
    signals = fitting.describe_differences(differences, cache)
    folds = checksums(table.original) % FOLDS
    for fold in range(FOLDS):
        held = folds == fold
        gist = fitting.fit_gist(list(compress(differences, ~held)), table.votes[~held], signals)
        table.loc[held, "validity"] = [item.validity(signals, gist) for item in compress(differences, held)]
    table["agreed"] = table.votes.map(np.mean) >= 2.5
    rows = []
    for name, part in [*halves(table).items(), *table.groupby("dataset")]:
        passed = part.agreed[part.validity >= PASS_MARK]
        auc = roc_auc_score(part.agreed, part.validity)
        rows.append([name, len(part), f"{auc:.3f}", part.agreed.sum(), len(passed), passed.sum()])
    print(f"People's ratings. Only the gist network is fitted to them, here in {FOLDS} folds by original.")
    print_table(["originals", "flips", "AUC", "people pass", "validator passes", "both pass"], rows)


def against_label_changes(data, cache):
    table, differences = fitting.read_rated(data, "label-changing-edits")
    signals = fitting.describe_differences(differences, cache)
    table["refused"] = [item.validity(signals, load_network("gist")) < PASS_MARK for item in differences]
    print("People's label-changing edits. Nothing is fitted to them.")
    rows = [[name, len(part), f"{part.refused.mean():.1%}"] for name, part in halves(table).items()]
    print_table(["originals", "edits", "refused"], rows)


def across_domains(data, cache):
    examples = fitting.read_examples(data)
    cheap = fitting.describe(data, examples)
    costly = fitting.cached_model_signals([example.swap for example in examples], cache)
    table = pd.DataFrame(examples).assign(good=lambda edits: edits.verdict == "good")
    # SST-2's sentences are MR's.
    table["domain"] = table.file.str.split("/").str[0].replace({"sst2": "mr"})
    for domain in table.domain.unique():
        held = table.domain == domain
        fitted = fitting.fit(*(list(compress(items, ~held)) for items in (examples, cheap, costly)))
        table.loc[held, "chance"] = fitted.edit.chances(
            [
                {**a, **b, **record_signals(*fitted.record.get(pair_of(example.swap), (0, 0)))}
                for example, a, b in compress(zip(examples, cheap, costly, strict=True), held)
            ]
        )
    rows = []
    for name, part in [*table.groupby("domain"), ("all", table)]:
        clear = part[part.verdict != "borderline"]
        flips = part[part.in_flip].groupby(["file", "row"]).agg({"chance": "prod", "good": "all"})
        passed = flips.good[flips.chance >= PASS_MARK]
        auc = roc_auc_score(clear.good, clear.chance)
        rows.append([name, len(part), f"{auc:.3f}", len(flips), flips.good.sum(), len(passed), passed.sum()])
    print("Model-labelled edits. Each domain is rated by a network and a record fitted to the other domains.")
    print_table(["domain", "edits", "AUC", "flips", "real", "passed", "passed and real"], rows)


def cost(data):
    validator = LocalValidator()
    swaps = [example.swap for example in random.Random(0).sample(fitting.read_examples(data), TIMED_EDITS)]
    cases = [Case(s.original, ((len(s.before), len(s.before + s.word), s.substitute),)) for s in swaps]
    began = time.process_time()
    for case in cases:
        validator.screen(case.original, None, None, case.edits)
    screened = time.process_time()
    validator.rate(cases)
    seconds = {"screen": screened - began, "rate": time.process_time() - screened}
    rows = [[step, f"{1000 * spent / TIMED_EDITS:.1f}"] for step, spent in seconds.items()]
    print_table(["step", "processor ms an edit"], rows)


def main():
    options = parser(__doc__)
    options.add_argument("--cache", type=Path, default=fitting.CACHE, help="file of the models' outputs")
    arguments = options.parse_args()
    for measure in (against_people, against_label_changes, across_domains):
        measure(arguments.data, arguments.cache)
    cost(arguments.data)


if __name__ == "__main__":
    main()
