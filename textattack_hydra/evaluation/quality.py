"""The costly metrics of a run's successes, measured after the run and kept in quality.jsonl.

Each line holds one batch: `metric`, `tool`, and `values` by the digest of the measured text or pair.
Models are imported where they are used, so that reading the figures does not import torch.
"""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.grammar import open_checker
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.runs.records import Record, read_lines, read_manifest, read_records

QUALITY = "quality.jsonl"
QUALITY_COLUMNS = (
    "similarity",
    "perplexity",
    "original_perplexity",
    "grammar_errors_added",
    "original_grammar_errors",
)
JUDGES = ("sentence-transformers/all-MiniLM-L12-v2", "sentence-transformers/all-mpnet-base-v2")
ORIGINALS_AT_ONCE = 32
WORDS_A_PIECE = 64  # the default judge reads 128 tokens

Item = tuple[str, ...]  # one text, or for similarity an original and its adversarial text


@dataclass
class Quality:
    """What has been measured, for each metric by the tool that was asked last."""

    tools: dict[str, str]
    values: dict[str, dict[str, Any]]

    def get(self, metric: str, *texts: str) -> Any:
        """A similarity, a perplexity or a list of broken grammar rules; None if not measured."""
        return self.values[metric].get(_digest(texts)) if metric in self.values else None

    def of(self, record: Record) -> dict[str, float | None]:
        original, adversarial = record["original"], record["adversarial"]
        if adversarial is None:
            return {}
        figures = {
            "similarity": self.get("similarity", original, adversarial),
            "perplexity": self.get("perplexity", adversarial),
            "original_perplexity": self.get("perplexity", original),
        }
        before, after = self.get("grammar", original), self.get("grammar", adversarial)
        if before is not None and after is not None:
            figures.update(original_grammar_errors=len(before), grammar_errors_added=len(after) - len(before))
        return figures


def read_quality(folder: str | Path) -> Quality:
    tools: dict[str, str] = {}
    values: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for batch in read_lines(Path(folder) / QUALITY):
        tools[batch["metric"]] = batch["tool"]
        values[batch["metric"], batch["tool"]].update(batch["values"])
    return Quality(tools, {metric: values[metric, tool] for metric, tool in tools.items()})


def add_quality(folder: str | Path, wanted: MetricOptions, device: str = "cpu") -> None:
    """Measure the wanted metrics on the successes that do not have them yet."""
    metrics, language_model = wanted.metrics, wanted.language_model
    searched_with = read_manifest(folder)["settings"]["similarity"]
    encoder = choose_judge(wanted.judge, searched_with) if "similarity" in metrics else None
    if "grammar" in metrics:  # first, as the quickest and the likeliest to be set up wrongly
        with open_checker(wanted.grammar) as checker:
            _measure(folder, "grammar", checker.name, lambda items: [checker.errors(t) for (t,) in items])
    if encoder:
        _measure(folder, "similarity", encoder, partial(_similarities, judge=encoder, device=device))
    if "perplexity" in metrics:
        _measure(folder, "perplexity", language_model, _perplexities(language_model, device))


def choose_judge(judge: str | None, searched_with: str | None) -> str:
    """An encoder other than the search's own, which would flatter the attacks that optimise it."""
    from textattack_hydra.substitutes.similarity import ENCODER_NAMES

    def identity(name: str) -> str:  # one model goes by a short name, a Hub name or a folder
        return Path(ENCODER_NAMES.get(name, name)).name.lower()

    for name in [judge] if judge else JUDGES:
        if identity(name) != identity(searched_with or ""):
            return name
    raise SetupError(f"The search used {judge}, so it cannot also judge similarity. Choose another encoder.")


def _measure(folder: str | Path, metric: str, tool: str, measure: Callable[[list[Item]], list[Any]]) -> None:
    adversarials: dict[str, set[str]] = defaultdict(set)
    for record in read_records(folder):
        if record["adversarial"] is not None:
            adversarials[record["original"]].add(record["adversarial"])
    originals = sorted(adversarials, key=lambda text: (len(text), text))

    path = Path(folder) / QUALITY
    with path.open("a+b") as file:

        def save(values: dict[str, Any]) -> None:
            file.write(json.dumps({"metric": metric, "tool": tool, "values": values}).encode() + b"\n")
            file.flush()

        file.truncate(path.read_bytes().rfind(b"\n") + 1)  # a killed run may have left half a line
        done = {
            digest
            for batch in read_lines(path)
            if (batch["metric"], batch["tool"]) == (metric, tool)
            for digest in batch["values"]
        }
        console = Console(stderr=True)
        starts = range(0, len(originals), ORIGINALS_AT_ONCE)
        for start in track(starts, metric, console=console, transient=True, disable=not console.is_terminal):
            batch = originals[start : start + ORIGINALS_AT_ONCE]
            items: list[Item] = [(old, new) for old in batch for new in sorted(adversarials[old])]
            if metric != "similarity":
                items = [(text,) for pair in items for text in pair]
            wanted = {digest: item for item in items if (digest := _digest(item)) not in done}
            if wanted:
                save(dict(zip(wanted, measure(list(wanted.values())), strict=True)))
                done.update(wanted)
        save({})  # makes this the tool that tables show, even if it had nothing left to measure


def _digest(texts: Item) -> str:
    return hashlib.blake2b(json.dumps(texts).encode(), digest_size=12).hexdigest()


def _similarities(pairs: list[Item], judge: str, device: str) -> list[float]:
    """Cosines of whole texts. Encoders drop what is past their window, so long ones go in pieces."""
    from textattack_hydra.substitutes.similarity import load_encoder

    cut = {}
    for pair in pairs:
        count = max(1, math.ceil(len(pair[0].split()) / WORDS_A_PIECE))
        cut[pair] = [[" ".join(words) for words in np.array_split(text.split(), count)] for text in pair]
    distinct = list(dict.fromkeys(piece for texts in cut.values() for pieces in texts for piece in pieces))
    vectors = dict(zip(distinct, load_encoder(judge, device).embed(distinct), strict=True))
    sums = ([np.sum([vectors[piece] for piece in pieces], axis=0) for pieces in cut[pair]] for pair in pairs)
    return [float(old @ new / np.linalg.norm(old) / np.linalg.norm(new)) for old, new in sums]


def _perplexities(name: str, device: str) -> Callable[[list[Item]], list[Any]]:
    @cache  # loaded at the first batch, so that a finished metric costs nothing
    def model() -> Any:
        from textattack_hydra.evaluation.perplexity import LanguageModel

        return LanguageModel(name, device)

    return lambda items: model().perplexities([text for (text,) in items])
