"""The validator that runs on this machine and never asks the victim."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Sequence

from textattack_hydra.substitutes.synonyms.masked_model import load_masked_model
from textattack_hydra.validator.cases import PASS_MARK, Case, Rating
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.network import load_network
from textattack_hydra.validator.rules import ruled_chance
from textattack_hydra.validator.signals.cloze import load_cloze
from textattack_hydra.validator.signals.combined import all_signals, table_signals
from textattack_hydra.validator.signals.record import load_record
from textattack_hydra.validator.swaps import Swap, swaps_of

SCREEN_MARK = 0.25
REMEMBERED_SWAPS = 20_000


class LocalValidator:
    """Rates each edit in its own window. A flip is real only if all of its edits are good."""

    def __init__(self, domain: Domain | None = None, device: str = "cpu") -> None:
        self.domain, self.device = domain or Domain(), device
        self._remembered: OrderedDict[Swap, float] = OrderedDict()
        load_masked_model(device)  # a missing model is an error now, not in mid-run
        load_cloze(device)

    def rate(self, cases: Sequence[Case]) -> list[Rating]:
        swaps = [swaps_of(case) for case in cases]
        chances = self._chances(swap for of_case in swaps for swap in of_case)
        edits = [tuple(chances[swap] for swap in of_case) for of_case in swaps]
        return [Rating(math.prod(of_case, start=1.0), of_case) for of_case in edits]

    def screen(
        self, text: str, context: str | None, label: str | None, edits: Sequence[tuple[int, int, str]]
    ) -> list[bool]:
        """Whether each of these alternative edits is worth a query. It makes no pass through a model."""
        swaps = swaps_of(Case(text, tuple(edits), context, label))
        ruled = {swap: ruled_chance(swap) for swap in swaps}
        kept = {swap: chance >= PASS_MARK for swap, chance in ruled.items() if chance is not None}
        if unruled := [swap for swap in ruled if swap not in kept]:
            signals = table_signals(unruled, self.domain, load_record(), self.device)
            chances = load_network("screen").chances(signals)
            kept |= {swap: chance >= SCREEN_MARK for swap, chance in zip(unruled, chances, strict=True)}
        return [kept[swap] for swap in swaps]

    def _chances(self, swaps: Iterable[Swap]) -> dict[Swap, float]:
        chances: dict[Swap, float] = {}
        fresh = []
        for swap in dict.fromkeys(swaps):
            known = self._remembered.pop(swap) if swap in self._remembered else ruled_chance(swap)
            if known is None:
                fresh.append(swap)
            else:
                chances[swap] = known
        signals = all_signals(fresh, self.domain, self.device)
        chances.update(zip(signals, load_network("edit").chances(list(signals.values())), strict=True))
        self._remembered.update(chances)
        while len(self._remembered) > REMEMBERED_SWAPS:
            self._remembered.popitem(last=False)
        return chances
