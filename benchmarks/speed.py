"""Time in the victim, each figure beside its peer: padding, pooling, bfloat16, PWWS and workers."""

import os
import sys
from contextlib import redirect_stdout
from io import StringIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import torch
from textattack import Attack
from textattack.attack_results import SkippedAttackResult, SuccessfulAttackResult
from textattack.commands.textattack_cli import main as textattack_command
from textattack.constraints.pre_transformation import RepeatModification
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import HuggingFaceModelWrapper
from textattack.search_methods import GreedyWordSwapWIR

from benchmarks import victims
from benchmarks.common import DISTILBERT, FILES, Stopwatch, averaging_encoder, parser, print_table, timed
from benchmarks.literal_command import arguments_for
from textattack_hydra import WordSwapLexicon
from textattack_hydra.attack.referee import edit_cap
from textattack_hydra.defaults import MAX_MODIFICATION_RATE
from textattack_hydra.networks.inference import computes_bfloat16
from textattack_hydra.runs import run as runs
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.load import load_classifier

PRECISIONS = ["full", "bf16"] if computes_bfloat16(torch.device("cpu")) else ["full"]


def watching_transformers():
    """A patch under which every Hugging Face victim's calls go through the returned stopwatch."""
    call = TransformerClassifier.__call__
    watch = Stopwatch(lambda arguments: call(*arguments))
    return watch, mock.patch.object(TransformerClassifier, "__call__", lambda *arguments: watch(arguments))


def attack(data, model, attack_name="hydratext-fast", **options):
    """Seconds in all, seconds from the first example on, the texts asked meanwhile, and the records."""
    settings = Settings.of(data, model, [attack_name], quiet=True, **options)
    watch, patch = watching_transformers()
    loop = Stopwatch(list)

    def timed_loop(records, **_):  # in place of the progress bar
        watch.calls.clear()
        return loop(records)

    with TemporaryDirectory() as folder, patch, mock.patch.object(runs, "tqdm", timed_loop):
        seconds, _ = timed(
            runs.attack_sample, settings, Sample(open_rows(data), settings), Path(folder), Ledger()
        )
        texts = list(chain.from_iterable(texts for _, texts in watch.calls))
        return seconds, loop.seconds, texts, list(read_records(folder))


def padding(data, texts=100):
    watch, patch = watching_transformers()
    command = mock.patch.object(sys, "argv", ["textattack", *arguments_for("hydratext", DISTILBERT, 10)])
    with (
        patch,
        command,
        mock.patch.dict(os.environ, DATA=str(data / FILES["sst2"])),
        redirect_stdout(StringIO()),
    ):
        textattack_command()
    ours, asked = watch.calls[0][0], [batch for _, batch in watch.calls]
    each = watch.seconds / sum(map(len, asked))
    stock = Stopwatch(HuggingFaceModelWrapper(ours.model, ours.tokenizer))
    sample = asked[:: max(1, len(asked) // texts)]
    same = np.concatenate([stock(batch).argmax(1).numpy() == ours(batch).argmax(1) for batch in sample])
    stock_each = stock.seconds / len(same)
    print_table(
        ["ms a query", "stock wrapper", "ratio", "same prediction"],
        [
            [
                f"{1000 * each:.1f}",
                f"{1000 * stock_each:.0f}",
                f"{stock_each / each:.0f}x",
                f"{same.sum()} of {len(same)}",
            ]
        ],
    )


def bare_seconds(classifier, texts, context):
    """The model alone, on full batches of sorted texts that are already tokenised."""
    tokenizer = classifier.tokenizer
    texts = sorted(texts, key=lambda text: len(tokenizer(text, truncation=True)["input_ids"]))
    batches = [
        tokenizer(texts[start : start + 32], truncation=True, padding=True, return_tensors="pt")
        for start in range(0, len(texts), 32)
    ]
    with context():
        return timed(lambda: [classifier.model(**batch) for batch in batches])[0]


def throughput(data):
    classifier, table = load_classifier(DISTILBERT), []
    for name, file, options in [
        ("SST-2", FILES["sst2"], {"rows": 100}),
        ("long IMDB reviews", "imdb/test-long.csv", {"rows": 12, "budget": 20}),
    ]:
        _, seconds, texts, _ = attack(data / file, DISTILBERT, **options)
        bare = (bare_seconds(classifier, texts, context) for context in (torch.no_grad, classifier.shortcuts))
        shares, gain = [f"{each / seconds:.0%}" for each in bare], "n/a"
        if "bf16" in PRECISIONS:
            gain = f"{seconds / attack(data / file, DISTILBERT, precision='bf16', **options)[1]:.2f}x"
        table.append([name, f"{len(texts) / seconds:.0f}", *shares, gain])
    print_table(
        ["", "queries a second", "of the bare model's", "with the same shortcuts", "gain from bf16"], table
    )


def is_within_cap(flip):
    before, after = flip.original_result.attacked_text, flip.perturbed_result.attacked_text
    cap = edit_cap(len(find_words(before.text)), MAX_MODIFICATION_RATE)
    return len(after.attack_attrs["modified_indices"]) <= cap


def pwws(data, rows=40):
    file, classifier = data / FILES["sst2"], load_classifier(DISTILBERT)
    goal = UntargetedClassification(HuggingFaceModelWrapper(classifier.model, classifier.tokenizer))
    stock = Attack(goal, [RepeatModification()], WordSwapLexicon(), GreedyWordSwapWIR("weighted-saliency"))
    sample = Sample(open_rows(file), Settings.of(file, None, None, rows=rows))
    examples = [(row.texts[0], classifier.classes.index(row.label.upper())) for row in sample]
    baseline, results = timed(lambda: [stock.attack(*example) for example in examples])
    flips = [result for result in results if isinstance(result, SuccessfulAttackResult)]
    table = [["PWWS, stock wrapper", f"{60 * rows / baseline:.1f}", "", sum(map(is_within_cap, flips))]]
    for precision in PRECISIONS:
        _, seconds, _, records = attack(file, DISTILBERT, rows=rows, precision=precision)
        broken = sum(record.status == "success" for record in records)
        table.append(
            [
                f"`hydratext-fast`, {precision}",
                f"{60 * rows / seconds:.0f}",
                f"{baseline / seconds:.0f}x",
                broken,
            ]
        )
    attacked = sum(not isinstance(result, SkippedAttackResult) for result in results)
    print_table(["", "examples a minute", "ratio", f"broken of {attacked}"], table)


def workers_line(data, rows):
    options = {"rows": rows, "similarity": averaging_encoder()}
    model = victims.ensure("cnn", "ag_news", data)
    one, two = (attack(data / FILES["ag_news"], model, workers=count, **options) for count in (1, 2))
    first, second = (sorted((r.row, r.adversarial or "", r.queries) for r in run[3]) for run in (one, two))
    same = sum(a == b for a, b in zip(first, second, strict=True))
    return [rows, f"{one[0]:.0f}", f"{two[0]:.0f}", f"{one[0] / two[0]:.2f}x", same]


def workers(data, sizes=(2500, 5000)):
    print_table(
        ["rows", "seconds, one process", "two workers, start-up included", "ratio", "same records"],
        [workers_line(data, rows) for rows in sizes],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (padding, throughput, pwws, workers)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = arguments.parse_args()
    print(f"Threads: {torch.get_num_threads()}\n")
    for part in chosen.only:
        parts[part](chosen.data)
