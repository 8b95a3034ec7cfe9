"""What bfloat16 changes in a run's findings. A processor without it computes the same numbers, slowly."""

from unittest import mock

import torch

from benchmarks.common import DISTILBERT, FILES, parser, print_table
from benchmarks.throughput import attack
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.near_ties import NearTies
from textattack_hydra.victims.victim import Victim


def linear(values, weight, bias=None, product=torch.nn.functional.linear):
    """As the hardware does it: summed in float32, and then rounded."""
    return product(values.float(), weight.float(), None if bias is None else bias.float()).to(values.dtype)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=60)
    chosen = arguments.parse_args()
    file, exact = chosen.data / FILES["sst2"], Victim.of(load_classifier(DISTILBERT))
    with (
        mock.patch("textattack_hydra.runs.checks.precision.computes_bfloat16", return_value=True),
        mock.patch("torch.nn.functional.linear", linear),
    ):
        runs = {name: attack(file, DISTILBERT, rows=chosen.rows, precision=name) for name in ("full", "bf16")}
    rough, errors, wrong = runs["bf16"], NearTies(), 0
    answers = (answer for _, batch in rough.asked for answer in batch)
    for answer, truth in zip(answers, exact.ask(rough.texts), strict=True):
        errors.note(answer, truth)
        wrong += answer.label != truth.label
    print_table(
        ["precision", "broken", "edits", "queries", "near ties"],
        [
            [
                name,
                run.broken,
                sum(len(r.edits) for r in run.records),
                len(run.texts),
                run.ledger.entries["near ties"],
            ]
            for name, run in runs.items()
        ],
    )
    print(f"Answers that stood: {wrong} of another class, and off by at most {errors.largest_error:.2f}.")


if __name__ == "__main__":
    main()
