"""Fit the validator's networks and its record of word pairs.

    python tools/fit_validator.py DATA

DATA is the data folder of docs/benchmarks.md. The edits in tools/labelled/edits.csv are model-labelled, and
only refer to its rows. The gist network is fitted to people's ratings (Herel et al. 2023) instead.
"""

import argparse
import csv
import json
import pickle
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.special import expit

from textattack_hydra.validator.cases import Case
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.network import DATA, Network, Signals, standardise
from textattack_hydra.validator.pairs import Difference
from textattack_hydra.validator.rules import ruled_chance
from textattack_hydra.validator.signals.combined import SWAPS_AT_ONCE, model_signals, table_signals
from textattack_hydra.validator.signals.record import (
    RECORD_FILE,
    Record,
    load_record,
    pair_of,
    record_signals,
)
from textattack_hydra.validator.swaps import Swap, swaps_of

LABELLED = Path(__file__).parent / "labelled"
CACHE = Path("out/validator-signals.pickle")
TARGETS = {"good": 1.0, "borderline": 0.3, "bad": 0.0}
# Later rows of these files are kept for evaluation, so they do not even make up a domain.
USABLE_ROWS = {"sst2/dev.csv": 500, "banking77/test.csv": 1540, "ag_news/test.csv": 2500}
MOST_DOMAIN_ROWS, SMALL_DOMAIN_ROWS = 3000, 100
FLIP_WEIGHT = 3.0  # searches favour bad edits, so those of flips are the ones to get right
UNITS, STEPS, DECAY = 24, 300, 0.003
# If flips passed at even odds, one in four would be false. So the edit network's logits are moved to put
# the pass mark at a fitted chance of 0.62, and stretched so that several sure edits still pass together.
CAUTION, STRETCH = 0.5, 1.3
# Further logits off for what risks the label. Too few labelled flips show these for the fit to weigh them.
PENALTIES = {
    "judged_unsuitable": 0.5,
    "in_pair": 0.4,
    "unlisted_in_pair": 1.0,
    "substitute_is_typical_of_new_class": 1.5,
}


class Example(NamedTuple):
    file: str
    row: int
    swap: Swap
    verdict: str
    in_flip: bool  # it was judged with the row's other such edits, as a flip that a search reported


class Fitted(NamedTuple):
    screen: Network
    edit: Network
    record: Record


@cache
def read_rows(data: Path, file: str) -> list[Case]:
    table = pd.read_csv(data / file, keep_default_na=False)[: USABLE_ROWS.get(file)]
    labels = [label.split("|")[0] for label in table.iloc[:, -1]]
    texts = table["hypothesis" if "premise" in table else "text"]
    contexts = table.get("premise", [None] * len(table))
    return [
        Case(text, (), context, label) for text, context, label in zip(texts, contexts, labels, strict=True)
    ]


def read_examples(data: Path) -> list[Example]:
    examples = []
    with (LABELLED / "edits.csv").open(encoding="utf-8") as lines:
        for line in csv.DictReader(lines):
            edit = int(line["start"]), int(line["end"]), line["substitute"]
            case = read_rows(data, line["file"])[int(line["row"])]
            (swap,) = swaps_of(case._replace(edits=(edit,), flipped_to=line["flipped_to"] or None))
            if swap.word != line["word"]:
                raise SystemExit(f"Row {line['row']} of {line['file']} is not the text that was labelled.")
            in_flip = line["drawn_from"] == "flip"
            examples.append(Example(line["file"], int(line["row"]), swap, line["verdict"], in_flip))
    return [example for example in examples if ruled_chance(example.swap) is None]


@cache
def domain_of(data: Path, file: str, start: int = 0, rows: int = MOST_DOMAIN_ROWS) -> Domain:
    return Domain.of((case.original, case.label) for case in read_rows(data, file)[start : start + rows])


def cached_model_signals(swaps: Sequence[Swap], path: Path) -> list[Signals]:
    """They take minutes. Delete the file after changing how they are made."""
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    fresh = list({swap[:4]: swap for swap in swaps if swap[:4] not in known}.values())
    for start in range(0, len(fresh), SWAPS_AT_ONCE):
        batch = fresh[start : start + SWAPS_AT_ONCE]
        known.update(zip((swap[:4] for swap in batch), model_signals(batch, "cpu"), strict=True))
    if fresh:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(known))
    return [known[swap[:4]] for swap in swaps]


def describe(data: Path, examples: Sequence[Example]) -> list[Signals]:
    """The table signals, each under a whole file, a small one, one without labels, or none."""
    generator = random.Random(0)
    described = []
    for file, row, swap, *_ in examples:
        whole = domain_of(data, file)
        small = domain_of(data, file, row - row % SMALL_DOMAIN_ROWS, SMALL_DOMAIN_ROWS)
        unlabelled = Domain(whole.rows, words=whole.words, pairs=whole.pairs)
        (domain,) = generator.choices([whole, small, unlabelled, Domain()], [5, 2, 1, 2])
        described += table_signals([swap], domain, {}, "cpu")
    return described


def fit(examples: Sequence[Example], cheap: Sequence[Signals], costly: Sequence[Signals]) -> Fitted:
    record: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    counts = [np.array([TARGETS[e.verdict], 1 - TARGETS[e.verdict]]) for e in examples]
    for example, count in zip(examples, counts, strict=True):
        record[pair_of(example.swap)] += count
    # An edit must not see its own label.
    cheap = [
        {**signals, **record_signals(*(record[pair_of(example.swap)] - count))}
        for example, signals, count in zip(examples, cheap, counts, strict=True)
    ]
    targets = [TARGETS[example.verdict] for example in examples]
    weights = [FLIP_WEIGHT if example.in_flip else 1.0 for example in examples]
    edit = fit_network([{**a, **b} for a, b in zip(cheap, costly, strict=True)], targets, weights)
    return Fitted(
        fit_network(cheap, targets, weights),
        made_cautious(edit),
        {pair: count.round(1).tolist() for pair, count in sorted(record.items())},
    )


def made_cautious(network: Network) -> Network:
    penalties = np.array([PENALTIES.get(name, 0.0) for name in network.names])
    direct = network.direct - penalties * network.scales
    offset = network.offset - CAUTION - penalties @ network.centres
    return network._replace(direct=STRETCH * direct, output=STRETCH * network.output, offset=STRETCH * offset)


def read_rated(data: Path, name: str = "attacks-rated-by-people") -> tuple[pd.DataFrame, list[Difference]]:
    table = pd.read_json(data / "validity" / f"{name}.jsonl.gz", lines=True)
    return table, list(map(Difference.between, table.original, table.edited, strict=True))


def describe_differences(differences: Sequence[Difference], path: Path) -> dict[Swap, Signals]:
    swaps = [swap for difference in differences for swap in difference.swaps]
    cheap, costly = table_signals(swaps, Domain(), load_record(), "cpu"), cached_model_signals(swaps, path)
    return {swap: {**a, **b} for swap, a, b in zip(swaps, cheap, costly, strict=True)}


def fit_gist(
    differences: Sequence[Difference], votes: Sequence[list[int]], signals: dict[Swap, Signals]
) -> Network:
    rated = [(item, np.mean(cast)) for item, cast in zip(differences, votes, strict=True) if item.swaps]
    # A mean near the pass mark of 2.5 could have gone either way with other voters.
    targets = [float(expit(3 * (mean - 2.5))) for _, mean in rated]
    return fit_network([item.gist_signals(signals) for item, _ in rated], targets, [1.0] * len(rated))


def fit_network(described: Sequence[Signals], targets: Sequence[float], weights: Sequence[float]) -> Network:
    table = pd.DataFrame(described).astype(float)
    centres, scales = table.mean().to_numpy(), table.std().clip(lower=0.01).to_numpy()
    inputs = torch.tensor(standardise(table.to_numpy(), centres, scales), dtype=torch.float32)
    wanted, loss = torch.tensor(targets), torch.nn.BCEWithLogitsLoss(torch.tensor(weights) / np.mean(weights))
    torch.manual_seed(0)
    width = len(centres)
    direct, hidden = torch.nn.Linear(width, 1), torch.nn.Linear(width, UNITS)
    output = torch.nn.Linear(UNITS, 1, bias=False)
    layers = torch.nn.ModuleList([direct, hidden, output])
    optimizer = torch.optim.Adam(layers.parameters(), 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    for _ in range(STEPS):
        optimizer.zero_grad()
        logits = (direct(inputs) + output(hidden(inputs).relu()))[:, 0]
        size = sum(layer.weight.square().sum() for layer in (direct, hidden, hidden, output, output))
        (loss(logits, wanted) + DECAY * size).backward()
        optimizer.step()
        schedule.step()
    fitted = direct.weight[0], hidden.weight.T, hidden.bias, output.weight[0], direct.bias[0]
    return Network(list(table), centres, scales, *(tensor.detach().double().numpy() for tensor in fitted))


def save(name: str, network: Network) -> None:
    fields = {key: np.round(value, 4).tolist() for key, value in network._asdict().items() if key != "names"}
    (DATA / f"{name}.json").write_text(json.dumps({"names": network.names} | fields) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--cache", type=Path, default=CACHE, help="file that keeps the models' outputs")
    arguments = parser.parse_args()
    examples = read_examples(arguments.data)
    costly = cached_model_signals([example.swap for example in examples], arguments.cache)
    fitted = fit(examples, describe(arguments.data, examples), costly)
    save("screen", fitted.screen)
    save("edit", fitted.edit)
    RECORD_FILE.write_text(json.dumps(fitted.record, separators=(",", ":")) + "\n")
    rated, differences = read_rated(arguments.data)
    save("gist", fit_gist(differences, rated.votes, describe_differences(differences, arguments.cache)))


if __name__ == "__main__":
    main()
