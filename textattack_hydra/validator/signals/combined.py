"""Everything that a swap's rating is made from, in two sets by cost."""

from collections.abc import Sequence

from textattack_hydra.substitutes.synonyms.masked_model import load_masked_model
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.signals.cloze import load_cloze
from textattack_hydra.validator.signals.dictionary import dictionary_signals
from textattack_hydra.validator.signals.fluency import fluency_signals
from textattack_hydra.validator.signals.record import Record, load_record, pair_of, record_signals
from textattack_hydra.validator.signals.vectors import vector_signals
from textattack_hydra.validator.swaps import Swap

SWAPS_AT_ONCE = 64  # each holds a few vectors of the vocabulary's length while it is read


def all_signals(swaps: Sequence[Swap], domain: Domain, device: str) -> dict[Swap, dict[str, float]]:
    distinct = list(dict.fromkeys(swaps))
    found: dict[Swap, dict[str, float]] = {}
    for start in range(0, len(distinct), SWAPS_AT_ONCE):
        batch = distinct[start : start + SWAPS_AT_ONCE]
        cheap, costly = table_signals(batch, domain, load_record(), device), model_signals(batch, device)
        found |= {swap: a | b for swap, a, b in zip(batch, cheap, costly, strict=True)}
    return found


def table_signals(
    swaps: Sequence[Swap], domain: Domain, record: Record, device: str
) -> list[dict[str, float]]:
    """Those that need no pass through a model."""
    return [
        dictionary_signals(swap)
        | domain.signals(swap)
        | record_signals(*record.get(pair_of(swap), (0, 0)))
        | words
        for swap, words in zip(swaps, vector_signals(load_masked_model(device), swaps), strict=True)
    ]


def model_signals(swaps: Sequence[Swap], device: str) -> list[dict[str, float]]:
    fluency, cloze = fluency_signals(load_masked_model(device), swaps), load_cloze(device).signals(swaps)
    return [first | second for first, second in zip(fluency, cloze, strict=True)]
