"""The validator that runs on this machine and never asks the victim."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Sequence

from textattack_hydra.networks.precision import is_rough, roughly
from textattack_hydra.substitutes.synonyms.masked_model import load_masked_model
from textattack_hydra.validator.cases import PASS_MARK, Case, Rating
from textattack_hydra.validator.domain import Domain
from textattack_hydra.validator.network import load_network
from textattack_hydra.validator.rules import ruled_chance
from textattack_hydra.validator.signals.cloze import load_cloze
from textattack_hydra.validator.signals.combined import all_signals, table_signals
from textattack_hydra.validator.signals.record import load_record
from textattack_hydra.validator.swaps import Swap, swaps_of

SCREEN_MARK = 0.4
HOPELESS = 0.01  # a flip's chance by the tables, below which the models are not asked
NEAR_TIE = 0.08  # several times what low precision moves a chance by
REMEMBERED_SWAPS = 20_000


class LocalValidator:
    """Rates each edit in its own window. A flip is real only if all of its edits are good."""

    def __init__(self, domain: Domain | None = None, device: str = "cpu") -> None:
        self.domain, self.device = domain or Domain(), device
        self._remembered: OrderedDict[tuple[Swap, bool], float] = OrderedDict()
        load_masked_model(device)  # a missing model is an error now, not in mid-run
        load_cloze(device)

    def rate(self, cases: Sequence[Case]) -> list[Rating]:
        ratings = dict(zip(cases, self._rate(cases), strict=True))
        close = [case for case, rating in ratings.items() if is_rough() and _is_near_tie(rating)]
        with roughly(False):
            ratings.update(zip(close, self._rate(close), strict=True))
        return [ratings[case] for case in cases]

    def screen(
        self, text: str, context: str | None, label: str | None, edits: Sequence[tuple[int, int, str]]
    ) -> list[bool]:
        """Whether each of these alternative edits is worth a query. It makes no pass through a model."""
        swaps = swaps_of(Case(text, tuple(edits), context, label))
        ruled, guesses = {swap: ruled_chance(swap) for swap in swaps}, self._guesses(swaps)
        return [guesses[swap] >= (SCREEN_MARK if ruled[swap] is None else PASS_MARK) for swap in swaps]

    def _rate(self, cases: Sequence[Case]) -> list[Rating]:
        """The least promising edits are rated first, and none once the flip has failed.

        The tables' guesses then stand for the rest in its chance, and condemn none of them.
        """
        swaps = [swaps_of(case) for case in cases]
        guesses = self._guesses([swap for of_case in swaps for swap in of_case])
        waiting = [_worth_rating([guesses[swap] for swap in of_case]) for of_case in swaps]
        rated: list[dict[int, float]] = [{} for _ in cases]
        while turn := [
            (case, places.pop())
            for case, places in enumerate(waiting)
            if places and math.prod(rated[case].values()) >= PASS_MARK
        ]:
            chances = self._chances(swaps[case][at] for case, at in turn)
            for case, at in turn:
                rated[case][at] = chances[swaps[case][at]]
        return [
            Rating(
                math.prod((known.get(at, guesses[swap]) for at, swap in enumerate(of_case)), start=1.0),
                tuple(known.get(at, 1.0) for at in range(len(of_case))),
            )
            for of_case, known in zip(swaps, rated, strict=True)
        ]

    def _guesses(self, swaps: Sequence[Swap]) -> dict[Swap, float]:
        """Each swap's chance by the rules, or else by the tables alone."""
        ruled = {swap: ruled_chance(swap) for swap in swaps}
        guesses = {swap: chance for swap, chance in ruled.items() if chance is not None}
        if unruled := [swap for swap in ruled if swap not in guesses]:
            signals = table_signals(unruled, self.domain, load_record(), self.device)
            guesses.update(zip(unruled, load_network("screen").chances(signals), strict=True))
        return guesses

    def _chances(self, swaps: Iterable[Swap]) -> dict[Swap, float]:
        chances: dict[Swap, float] = {}
        fresh = []
        for swap in dict.fromkeys(swaps):
            key = swap, is_rough()
            known = self._remembered.pop(key) if key in self._remembered else ruled_chance(swap)
            if known is None:
                fresh.append(swap)
            else:
                chances[swap] = known
        signals = all_signals(fresh, self.domain, self.device)
        chances.update(zip(signals, load_network("edit").chances(list(signals.values())), strict=True))
        self._remembered.update({(swap, is_rough()): chance for swap, chance in chances.items()})
        while len(self._remembered) > REMEMBERED_SWAPS:
            self._remembered.popitem(last=False)
        return chances


def _worth_rating(guesses: Sequence[float]) -> list[int]:
    """The places of a flip's edits, the least promising last."""
    return [] if math.prod(guesses) < HOPELESS else sorted(range(len(guesses)), key=lambda at: -guesses[at])


def _is_near_tie(rating: Rating) -> bool:
    """An edit below the mark is banned, so each edit's own chance decides something too."""
    return any(abs(chance - PASS_MARK) < NEAR_TIE for chance in (math.prod(rating.edits), *rating.edits))
