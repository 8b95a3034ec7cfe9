"""What the wrapper gains and what the search gains over PWWS, in CPU seconds on one thread."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper

from benchmarks.common import DISTILBERT, FILES, parser, print_table
from textattack_hydra import compare
from textattack_hydra.runs import run as runs
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim

STOCK_TEXTS = 32  # it pads each to 512 tokens, so a few show what all would cost


def cpu_timed(function, *arguments):
    began = time.process_time()
    result = function(*arguments)
    return time.process_time() - began, result


def attack(file, name, rows):
    """CPU seconds from the first example on, those in the victim, the texts asked, and the records."""
    calls, loop = [], []

    def answers(victim, classifier, texts, step, call=Victim._answers):
        seconds, result = cpu_timed(call, victim, classifier, texts, step)
        calls.append((seconds, texts))
        return result

    def progress_bar(records, **_):
        calls.clear()
        loop.extend(cpu_timed(list, records))
        return loop[1]

    watching = mock.patch.object(Victim, "_answers", answers)
    with TemporaryDirectory() as folder, watching, mock.patch.object(runs, "tqdm", progress_bar):
        compare(file, DISTILBERT, folder, [name], rows=rows, precision="full", quiet=True)
        records = list(read_records(Path(folder)))
    return loop[0], sum(seconds for seconds, _ in calls), [t for _, texts in calls for t in texts], records


def line(name, seconds, records):
    broken = sum(record.status == "success" for record in records)
    return [name, f"{seconds / len(records):.2f}", sum(record.queries for record in records), broken]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=40)
    chosen = arguments.parse_args()
    torch.set_num_threads(1)
    pwws, in_victim, texts, records = attack(chosen.data / FILES["sst2"], "pwws", chosen.rows)
    fast, _, _, our_records = attack(chosen.data / FILES["sst2"], "hydratext-fast", chosen.rows)
    ours, sample = load_classifier(DISTILBERT), texts[:: max(1, len(texts) // STOCK_TEXTS)][:STOCK_TEXTS]
    seconds, logits = cpu_timed(HuggingFaceModelWrapper(ours.model, ours.tokenizer), sample)
    stock = pwws - in_victim + seconds * len(texts) / len(sample)
    print_table(
        ["", "CPU seconds a row", "queries", f"broken of {sum(r.was_attacked for r in records)}"],
        [
            line("PWWS, TextAttack's wrapper (from a sample)", stock, records),
            line("PWWS, our wrapper", pwws, records),
            line("`hydratext-fast`, our wrapper", fast, our_records),
        ],
    )
    same = np.sum(logits.argmax(1).numpy() == ours(sample).argmax(1))
    print(f"The wrapper: {stock / pwws:.1f}x, with {same} of {len(sample)} answers the same.")
    print(f"The search: {pwws / fast:.2f}x.")


if __name__ == "__main__":
    main()
