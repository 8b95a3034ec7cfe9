"""Running an algorithm over the slots of a text: with each kind of edit alone, and then with all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from textattack_hydra.attack.criterion import Criterion
from textattack_hydra.attack.engine import SearchResult, search_until_upheld
from textattack_hydra.attack.problem import Algorithm, Company, TextProblem
from textattack_hydra.attack.referee import Referee
from textattack_hydra.edits import Span, Spans
from textattack_hydra.networks.encoders import Similarity
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.words import Slot
from textattack_hydra.victims.answers import Answer

SMALLEST_MIX = 2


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
    company: Company = Company()  # noqa: RUF009

    def __call__(self, referee: Referee, rng: Random) -> SearchResult:
        offered = {kind: slots for kind in self.kinds if (slots := _open_slots(referee, kind))}
        if len(offered) > 1:
            return self._each_and_all(referee, rng, offered)
        if not offered:
            return SearchResult(Stop.CONVERGED)
        ((kind, slots),) = offered.items()
        referee.cap = min(referee.cap, kind.most_edits(referee.words))
        return self.algorithm(TextProblem(referee, slots, self.similarity, self.allows, self.company), rng)

    def _each_and_all(self, referee: Referee, rng: Random, offered: dict[Kind, list[Slot]]) -> SearchResult:
        results: list[SearchResult] = []
        for kind in offered:
            alone = referee.fork()
            # Nothing beats one edit, so all that is left to learn is whether this kind breaks the text too.
            company = Company(dict(referee.outcomes), {}, any(_size(each) == 1 for each in results))
            search = replace(self, kinds=[kind], company=company)
            results.append(search_until_upheld(alone, search, rng.getrandbits(32)))
            referee.absorb(alone, kind.name, results[-1].choice, results[-1].stop)
        tested = [result for result in results if result.stop != Stop.NO_SUBSTITUTES]
        # Without a break, a search that was cut short speaks for them all.
        best = min(tested or results, key=lambda result: (_size(result), result.stop.settles))
        could_gain = _size(best) > SMALLEST_MIX and referee.cap >= SMALLEST_MIX and len(tested) > 1
        if could_gain and all(result.stop.settles for result in tested):
            quotas = {kind.name: kind.most_edits(referee.words) for kind in offered}
            slots = [slot for kind in offered for slot in _open_slots(referee, kind)]
            problem = TextProblem(
                referee, slots, self.similarity, self.allows, Company(referee.outcomes, quotas)
            )
            mixed = self.algorithm(problem, rng) if slots else best
            if _size(SearchResult(mixed.stop, referee.success(None))) < _size(best):
                return _unproven(mixed._replace(choice=referee.success(None)))
            if not mixed.stop.settles and mixed.stop != Stop.NO_SUBSTITUTES:
                return best._replace(stop=mixed.stop)
        return _unproven(best)


def _size(result: SearchResult) -> float:
    return len(result.choice) if result.choice else math.inf


def _unproven(result: SearchResult) -> SearchResult:
    """One search's proof does not cover the edits of the others."""
    is_overstated = result.stop == Stop.PROVEN_MINIMAL and _size(result) > 1
    return result._replace(stop=Stop.CONVERGED) if is_overstated else result


def _open_slots(referee: Referee, kind: Kind) -> list[Slot]:
    """Those within the model's reach, less the edits that are banned or that an earlier kind offers."""
    example, reach = referee.example, referee.reach
    slots = [slot for slot in kind.slots(example.text) if slot.start < reach or reach == len(example.text)]
    slots = [slot for slot in slots if _leads_the_right_way(slot, referee.criterion)]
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


def _leads_the_right_way(slot: Slot, criterion: Criterion) -> bool:
    return slot.towards is None or criterion.flips(Answer(slot.towards))
