"""Options and defaults of the commands, apart from their code so that `--help` stays quick."""

import math
from dataclasses import dataclass, fields
from typing import Any

from textattack_hydra.defaults import LOCAL, OFF
from textattack_hydra.edits import EVASIONS, FORMS, SYNONYMS, TYPOS
from textattack_hydra.errors import SetupError
from textattack_hydra.options import check_ranges, option
from textattack_hydra.victims.hosted.options import RemoteOptions

AUDIT_DEFAULTS = {
    "edits": (SYNONYMS, TYPOS, FORMS),
    "substitutes": "wide",
    "validator": LOCAL,
    "time_limit": 300.0,
}
HARDEN_DEFAULTS = AUDIT_DEFAULTS | {"metrics": ("similarity",)}
FEW_ROWS = 50  # enough to show which kinds of edit break a model; the variants do the teaching
MOST_VARIANTS, MOST_VARIANT_WORDS = 20, 2_000_000  # of a row, and in all
SCHEDULES: dict[str, dict[str, Any]] = {
    "broad": {},
    "paper": {"share": 0.08, "variants": 0},
    "strong": {"share": 0.25, "rounds": 3, "variants": 0},
}
# Of a run's options, those that matter when a model is only asked about texts.
TRANSFER_OPTIONS = (
    *(
        "classes",
        "label_map",
        "multi_label",
        "threshold",
        "trust_setup",
        "device",
        "batch_size",
        "max_queries",
    ),
    *(entry.name for entry in fields(RemoteOptions)),
)


def with_defaults(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The wide substitutes count on a validator to refuse the poor ones."""
    is_unchecked = given.get("validator") == OFF or given.get("strictness") is not None
    if "substitutes" in given and SYNONYMS not in given.get("edits", SYNONYMS):
        raise SetupError(f"--substitutes would go unused. Add {SYNONYMS} to --edits, or leave it out.")
    if given.get("evade") is not None:
        defaults = defaults | {"edits": (*defaults["edits"], *EVASIONS)}
    elif "substitutes" in given:
        defaults = defaults | {"edits": (SYNONYMS,)}
    return defaults | ({"substitutes": "contextual"} if is_unchecked else {}) | given


@dataclass(frozen=True, kw_only=True)
class HardeningOptions:
    schedule: str = option(
        "broad", "broad: faults and variants; paper: faults alone; strong: more rounds of them"
    )
    share: float | None = option(
        None,
        f"of the training rows to attack in a round; 0 only trains; by default {FEW_ROWS} rows",
        "SHARE",
        least=0,
    )
    variants: int | None = option(
        None,
        f"edited copies of each training row; by default {MOST_VARIANTS}, or fewer of a large file",
        least=0,
    )
    rounds: int = option(1, "times to attack and train", least=1)
    epochs: float = option(1.0, "passes over the enlarged file in a round", least=0.01)
    learning_rate: float = option(2e-5, "at its peak in each round", least=1e-9)
    train_batch_size: int = option(32, "rows in a training step", least=1)
    no_training: bool = option(False, "stop at the enlarged file, for a trainer of your own")

    @classmethod
    def of(cls, schedule: str = "broad", **given: Any) -> HardeningOptions:
        if schedule not in SCHEDULES:
            raise SetupError(f"--schedule is {' or '.join(SCHEDULES)}, not {schedule!r}.")
        return cls(schedule=schedule, **SCHEDULES[schedule] | given)

    def __post_init__(self) -> None:
        check_ranges(self)
        if self.share and self.share > 1:
            raise SetupError(f"--share is from 0 to 1, such as 0.08, not {self.share:g}.")

    def rows_to_attack(self, rows: int) -> int:
        return min(rows, FEW_ROWS) if self.share is None else math.ceil(self.share * rows - 1e-9)

    def copies(self, words: int) -> int:
        """Of each row, in a file of so many words."""
        affordable = min(MOST_VARIANTS, MOST_VARIANT_WORDS // max(1, words))
        return max(1, affordable) if self.variants is None else self.variants
