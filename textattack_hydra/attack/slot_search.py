"""Running an algorithm over the slots of a text: with each kind of edit alone, and then with all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from textattack_hydra.attack.engine import SearchResult, search_until_upheld
from textattack_hydra.attack.problem import Algorithm, TextProblem
from textattack_hydra.attack.referee import Referee
from textattack_hydra.edits import Span, Spans
from textattack_hydra.networks.encoders import Similarity
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.words import Slot


class Kind(NamedTuple):
    name: str
    slots: Callable[[str], list[Slot]]
    most_edits: Callable[[int], int]  # in a text of so many words


@dataclass(frozen=True)
class SlotSearch:
    algorithm: Algorithm
    kinds: Sequence[Kind]
    similarity: Similarity
    allows: Callable[[Spans], bool] | None = None

    def __call__(self, referee: Referee, rng: Random) -> SearchResult:
        offered = {kind: slots for kind in self.kinds if (slots := _open_slots(referee, kind))}
        if len(offered) > 1:
            return self._each_and_all(referee, rng, offered)
        if not offered:
            return SearchResult(Stop.CONVERGED)
        ((kind, slots),) = offered.items()
        referee.cap = min(referee.cap, kind.most_edits(referee.words))
        return self.algorithm(TextProblem(referee, slots, self.similarity, self.allows), rng)

    def _each_and_all(self, referee: Referee, rng: Random, offered: dict[Kind, list[Slot]]) -> SearchResult:
        results = []
        for kind in offered:
            alone = referee.fork()
            results.append(search_until_upheld(alone, replace(self, kinds=[kind]), rng.getrandbits(32)))
            referee.absorb(alone, kind.name, results[-1].choice, results[-1].stop)
        best = min(
            results, key=lambda result: (not result.choice, len(result.choice or ()), result.stop.settles)
        )
        if len(best.choice or ()) == 1 or best.stop in (Stop.BUDGET_SPENT, Stop.TIMED_OUT):
            return best
        limits = {kind.name: kind.most_edits(referee.words) for kind in offered}

        def allows(spans: Spans) -> bool:
            kinds = [referee.kinds[span] for span in spans]
            is_within = all(kinds.count(name) <= limit for name, limit in limits.items())
            return is_within and (self.allows is None or self.allows(spans))

        slots = [slot for kind in offered for slot in _open_slots(referee, kind)]
        mixed = self.algorithm(TextProblem(referee, slots, self.similarity, allows), rng)
        return (
            mixed
            if mixed.choice in referee.flips and len(mixed.choice) <= len(referee.smallest or ())
            else mixed._replace(choice=None)
        )


def _open_slots(referee: Referee, kind: Kind) -> list[Slot]:
    """Those within the model's reach, less the edits that are banned or that an earlier kind offers."""
    example = referee.example
    reach = referee.gate.victim.reach(example.texts, example.field % len(example.texts))
    slots = [slot for slot in kind.slots(example.text) if slot.start < reach or reach == len(example.text)]
    spans = ((slot.start, slot.end, new) for slot in slots for new in slot.substitutes)
    fresh = {span: kind.name for span in spans if span not in referee.kinds}
    referee.kinds.update(fresh)
    referee.reader.screen(fresh)

    def is_open(span: Span) -> bool:
        return referee.kinds[span] == kind.name and span not in referee.reader.banned

    left = (
        slot._replace(
            substitutes=tuple(new for new in slot.substitutes if is_open((slot.start, slot.end, new)))
        )
        for slot in slots
    )
    return [slot for slot in left if slot.substitutes]
