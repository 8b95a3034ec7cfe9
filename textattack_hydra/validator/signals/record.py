"""How each pair of words fared among the model-labelled edits."""

import json
from functools import cache

from textattack_hydra.validator.domain import stems
from textattack_hydra.validator.network import DATA
from textattack_hydra.validator.swaps import Swap

RECORD_FILE = DATA / "record.json"
# For each pair, how many of its edits were good and how many bad.
Record = dict[str, list[float]]


def pair_of(swap: Swap) -> str:
    return " ".join(stems(f"{swap.word} {swap.substitute}"))


def record_signals(good: float, bad: float) -> dict[str, float]:
    return {"was_good": good / (good + bad + 1), "was_bad": bad / (good + bad + 1)}


@cache
def load_record() -> Record:
    return json.loads(RECORD_FILE.read_bytes())
