"""Measuring the costly metrics of a run's successes.

Models are imported where they are used, so that reading the figures does not import torch.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation.grammar import open_checker
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.store.quality import Item
from textattack_hydra.store.run import Run

JUDGES = ("sentence-transformers/all-MiniLM-L12-v2", "sentence-transformers/all-mpnet-base-v2")
ORIGINALS_AT_ONCE = 32
WORDS_A_PIECE = 64  # the default judge reads 128 tokens


def add_quality(run: Run, wanted: MetricOptions, device: str = "cpu") -> None:
    """Measure the wanted metrics on the successes that do not have them yet."""
    metrics, language_model = wanted.metrics, wanted.language_model
    searched_with = run.manifest.settings["similarity"]
    encoder = choose_judge(wanted.judge, searched_with) if "similarity" in metrics else None
    if "grammar" in metrics:  # first, as the quickest and the likeliest to be set up wrongly
        with open_checker(wanted.grammar) as checker:
            _measure(run, "grammar", checker.name, lambda items: [checker.errors(t) for (t,) in items])
    if encoder:
        _measure(run, "similarity", encoder, partial(_similarities, judge=encoder, device=device))
    if "validity" in metrics:
        _measure(run, "validity", "the local validator", partial(_validities, device=device))
    if "perplexity" in metrics:
        _measure(run, "perplexity", language_model, _perplexities(language_model, device))


def choose_judge(judge: str | None, searched_with: str | None) -> str:
    """An encoder other than the search's own, which would flatter the attacks that optimise it."""
    from textattack_hydra.networks.encoders import ENCODER_NAMES

    def identity(name: str) -> str:  # one model goes by a short name, a Hub name or a folder
        return Path(ENCODER_NAMES.get(name, name)).name.lower()

    for name in [judge] if judge else JUDGES:
        if identity(name) != identity(searched_with or ""):
            return name
    raise SetupError(f"The search used {judge}, so it cannot also judge similarity. Choose another encoder.")


def _measure(run: Run, metric: str, tool: str, measure: Callable[[list[Item]], list[Any]]) -> None:
    items_of: dict[str, set[Item]] = defaultdict(set)  # by original
    for record in run.records:
        if (new := record.adversarial) is not None:
            old = record.original
            whole: dict[str, list[Item]] = {
                "similarity": [(old, new)],
                "validity": [(old, new, record.context or "")],
            }
            items_of[old].update(whole.get(metric, [(old,), (new,)]))
    originals = sorted(items_of, key=lambda text: (len(text), text))
    run.quality.switch_to(metric, tool)
    for start in tqdm(range(0, len(originals), ORIGINALS_AT_ONCE), metric, leave=False, disable=None):
        batch = originals[start : start + ORIGINALS_AT_ONCE]
        items = [item for old in batch for item in sorted(items_of[old])]
        if wanted := [item for item in dict.fromkeys(items) if not run.quality.has(metric, item)]:
            run.quality.add(metric, dict(zip(wanted, measure(wanted), strict=True)))
    run.quality.add(metric, {})  # makes this the tool that tables show, even if nothing was left to measure


def _similarities(pairs: list[Item], judge: str, device: str) -> list[float]:
    """Cosines of whole texts. Encoders drop what is past their window, so long ones go in pieces."""
    from textattack_hydra.networks.encoders import load_encoder

    cut = {}
    for pair in pairs:
        count = max(1, math.ceil(len(pair[0].split()) / WORDS_A_PIECE))
        cut[pair] = [[" ".join(words) for words in np.array_split(text.split(), count)] for text in pair]
    distinct = list(dict.fromkeys(piece for texts in cut.values() for pieces in texts for piece in pieces))
    vectors = dict(zip(distinct, load_encoder(judge, device).embed(distinct), strict=True))
    sums = ([np.sum([vectors[piece] for piece in pieces], axis=0) for pieces in cut[pair]] for pair in pairs)
    return [float(old @ new / np.linalg.norm(old) / np.linalg.norm(new)) for old, new in sums]


def _validities(items: list[Item], device: str) -> list[float]:
    from textattack_hydra.validator.pairs import validity

    originals, edited = (
        [(item[2], item[side]) if item[2] else item[side] for item in items] for side in (0, 1)
    )
    return validity(originals, edited, device)


def _perplexities(name: str, device: str) -> Callable[[list[Item]], list[Any]]:
    @cache  # loaded at the first batch, so that a finished metric costs nothing
    def model() -> Any:
        from textattack_hydra.networks.language_model import LanguageModel

        return LanguageModel(name, device)

    return lambda items: model().perplexities([text for (text,) in items])
