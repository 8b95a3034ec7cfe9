"""Queries a second in each precision, against the bare model's best rate; and what workers gain."""

from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest import mock

import torch

from benchmarks import victims
from benchmarks.common import DISTILBERT, FILES, averaging_encoder, parser, print_table, timed
from textattack_hydra.networks.precision import computes_bfloat16
from textattack_hydra.runs import run as runs
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim

BARE_TEXTS = 640  # at most so many are timed, in evenly spaced batches


class Timed(NamedTuple):
    seconds: float  # from the first example on
    in_victim: float  # near ties, confirmations and the watch on the model included
    asked: list  # the texts of each of the search's calls, with their answers
    records: list
    ledger: Ledger

    @property
    def texts(self):
        return list(chain.from_iterable(texts for texts, _ in self.asked))

    @property
    def broken(self):
        return sum(record.status == "success" for record in self.records)


def attack(data, model, **options):
    settings, ledger = Settings.of(data, model, ["hydratext-fast"], quiet=True, **options), Ledger()
    spent, asked, loop = [], [], []

    def answers(*arguments, call=Victim._answers):
        seconds, result = timed(call, *arguments)
        spent.append(seconds)
        return result

    def ask(victim, texts, call=Victim.ask):
        asked.append((texts, call(victim, texts)))
        return asked[-1][1]

    def progress_bar(records, **_):
        spent.clear()
        seconds, records = timed(list, records)
        loop.append(seconds)
        return records

    watching = mock.patch.multiple(Victim, _answers=answers, ask=ask)
    with TemporaryDirectory() as folder, watching, mock.patch.object(runs, "tqdm", progress_bar):
        runs.attack_sample(settings, Sample(open_rows(data), settings), Path(folder), ledger)
        return Timed(*loop, sum(spent), asked, list(read_records(folder)), ledger)


def bare_rate(classifier, texts, size):
    """The model alone, on full batches of sorted texts that are already tokenised."""
    tokenize = partial(classifier.tokenizer, truncation=True)
    texts = sorted(texts, key=lambda text: len(tokenize(text)["input_ids"]))
    starts = range(0, len(texts), size)[:: max(1, len(texts) // max(BARE_TEXTS, 8 * size))]
    batches = [tokenize(texts[start : start + size], padding=True, return_tensors="pt") for start in starts]

    def answer():
        return [classifier.model(**batch.to(classifier.model.device)).logits.cpu() for batch in batches]

    with torch.no_grad():
        seconds = min(timed(answer)[0] for _ in range(2 if classifier.model.device.type == "cuda" else 1))
    return sum(len(batch["input_ids"]) for batch in batches) / seconds


def rates(data, device, rows):
    full, table = load_classifier(DISTILBERT, device), []
    models = {"full": full} | ({"bf16": full.in_bfloat16()} if computes_bfloat16(full.model.device) else {})
    sizes = (32,) if device == "cpu" else (32, 256)
    for name, file, options in [
        ("SST-2", FILES["sst2"], {"rows": rows}),
        ("long IMDB reviews", "imdb/test-long.csv", {"rows": rows // 8, "budget": 20}),
    ]:
        for precision, model in models.items():
            run = attack(data / file, DISTILBERT, device=device, precision=precision, **options)
            queries, bare = len(run.texts), max(bare_rate(model, run.texts, size) for size in sizes)
            speeds = [f"{rate:,.0f}" for rate in (queries / run.seconds, queries / run.in_victim, bare)]
            shares = [queries / run.in_victim / bare, run.ledger.entries["near ties"] / queries]
            table.append([name, precision, *speeds, *(f"{share:.0%}" for share in shares), run.broken])
    columns = ["queries a second", "in the victim's time", "bare model", "share", "near ties", "broken"]
    print_table(["rows", "precision", *columns], table)


def workers(data, device, rows):
    model = victims.ensure("cnn", "ag_news", data)
    options = {"rows": 25 * rows, "similarity": averaging_encoder(), "device": device}
    one, two = (attack(data / FILES["ag_news"], model, workers=count, **options) for count in (1, 2))
    first, second = (
        sorted((r.row, r.adversarial or "", r.queries) for r in run.records) for run in (one, two)
    )
    same = sum(a == b for a, b in zip(first, second, strict=True))
    print_table(
        ["rows", "seconds, one process", "two workers, start-up included", "same records"],
        [[len(first), f"{one.seconds:.0f}", f"{two.seconds:.0f}", same]],
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--device", default="cpu")
    arguments.add_argument("--rows", type=int, default=100)
    arguments.add_argument("--workers", action="store_true")
    chosen = arguments.parse_args()
    print(f"Threads: {torch.get_num_threads()}\n")
    (workers if chosen.workers else rates)(chosen.data, chosen.device, chosen.rows)
