"""A table's models: each is loaded once, checked on its data sets, and kept until its last case is done."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from textattack_hydra.commands.tabulation.plan import Planned
from textattack_hydra.runs.checks.setup import check_setup
from textattack_hydra.runs.entrants import open_guests
from textattack_hydra.runs.loading import open_substitutes, open_victim
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.ledger import keeping
from textattack_hydra.store.manifest import MANIFEST, Provenance, read_versioned
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.load import load_classifier, model_fingerprint

SOURCE = "model.json"


class Models:
    def __init__(self, out: Path) -> None:
        self._out, self._ledger = out, Ledger()  # of the checks
        self._loaded: dict[Hashable, Any] = {}

    def of(self, settings: Settings) -> Any:
        """What `compare` is given as the model."""
        if (key := _key(settings)) is None:
            return settings.model
        if key not in self._loaded:
            self._loaded[key] = load_classifier(*key)
        return self._loaded[key]

    def keep_only(self, remaining: Sequence[Planned]) -> None:
        needed = {_key(each.settings) for each in remaining}
        self._loaded = {key: model for key, model in self._loaded.items() if key in needed}

    def check(self, planned: Planned, sample: Sample) -> None:
        """The checks with which a run begins. A case that has begun has passed them."""
        folder = planned.case.folder(self._out)
        if (folder / SOURCE).exists() and any(folder.glob(f"*/{MANIFEST}")):
            now = _source(planned)
            read_versioned(folder / SOURCE, Provenance).refuse_changes(folder, now.settings, now.fingerprints)
            open_guests(planned.settings)  # one may have been added
        else:
            settings = replace(planned.settings, model=self.of(planned.settings))
            self._ledger.allowance = self._ledger.spent + (settings.max_queries or math.inf)
            guests, victim = open_guests(settings), open_victim(settings, self._ledger)
            check_setup(settings, sample, victim, open_substitutes(settings), Decisions(), guests)

    def record(self, planned: Sequence[Planned]) -> None:
        """What the checks spent, and where each model came from, which its runs cannot see."""
        with keeping(self._ledger, self._out):
            for each in planned:
                _source(each).write(each.case.folder(self._out) / SOURCE)


def _source(planned: Planned) -> Provenance:
    """The runs fingerprint the weights, which leaves the model's file."""
    settings = planned.settings
    prints = {"model": model_fingerprint(settings.model, list)} if _key(settings) else {}
    return Provenance(settings={"model": planned.case.model_source}, fingerprints=prints)


def _key(settings: Settings) -> tuple[str, str, int, bool] | None:
    """None if there is nothing to load."""
    if settings.is_hosted or not isinstance(settings.model, str | PathLike):
        return None
    return str(settings.model), settings.device, settings.batch_size, settings.multi_label
