"""Choosing offspring by a belief. Here a solution is the sorted numbers of its edits in the prior."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from textattack_hydra.evolution.belief import Belief, noise_of

Edits = tuple[int, ...]

# Not fitted:
TAILS = 5  # degrees of freedom: surprises are commoner than a Gaussian has it
LIKELY = 1.0  # odds at which a larger solution has nothing more to offer
BOUNDARY = -0.5  # odds at which a flip is anyone's guess, erring on the side of the smaller solution
EXCHANGES = 6  # of a solution's edits, the weakest
SUM_SHARE = 0.5  # a solution's variance is taken to be this much of the sum of its edits'


class Bet(NamedTuple):
    """A parent, and the odds of a flip for each insertion into it."""

    odds: float  # of the best insertion not yet asked about
    parent: Edits
    insertions: np.ndarray


class Proposer:
    def __init__(self, belief: Belief, seen: Container[Edits], rng: np.random.Generator) -> None:
        self._belief, self._seen, self._rng = belief, seen, rng

    def bets(self, size: int, members: Sequence[Edits]) -> list[Bet]:
        """Parents, by the words that their best offspring of at most `size` edits is expected to save.

        Parents are the population's members, a chain of the best insertions into the original, and those
        less one edit, which makes the insertion an exchange.
        """
        chain = [self._bet(())]
        while len(chain) < size and -np.inf < chain[-1].insertions.max() < LIKELY:
            chain.append(self._bet(_plus(chain[-1].parent, int(chain[-1].insertions.argmax()))))

        def gain(bet: Bet) -> float:
            return float(stdtr(TAILS, bet.odds) * np.log((size + 1) / (len(bet.parent) + 1)))

        best = max(chain, key=gain)
        whole = _plus(best.parent, int(best.insertions.argmax()))
        parents = {*members, *self._less_one(whole)}
        for member in members:
            if len(member) > size:  # the success: a deletion first
                member = next(self._less_one(member))
            if len(member) == size:
                parents.update(self._less_one(member))
        parents -= {bet.parent for bet in chain}
        bets = chain + [self._bet(parent) for parent in sorted(parents) if len(parent) < size]
        return sorted((bet for bet in bets if bet.odds > -np.inf), key=gain, reverse=True)

    def _less_one(self, edits: Edits) -> Iterator[Edits]:
        weakest = sorted(edits, key=self._belief.posterior.mean.__getitem__)[:EXCHANGES]
        return (_minus(edits, edit) for edit in weakest)

    def offspring(self, bet: Bet, group: int) -> Iterator[Edits]:
        """The bet's offspring, best first. With `group` above 1, each also tests untried edits.

        Most edits do next to nothing, so one answer clears a whole group of them.
        """
        belief, spent = self._belief, np.zeros(len(bet.insertions), dtype=bool)
        for edit in self._unseen(bet.parent, bet.insertions):
            if spent[edit]:
                continue
            child = _plus(bet.parent, edit)
            spent[edit] = True
            if group > 1:
                appeal = belief.worth_testing(bet.insertions)
                appeal[spent | belief.ruled_out(child)] = -np.inf
                for _ in range(group - 1):
                    if appeal[extra := int(appeal.argmax())] == -np.inf or not belief.has_room(child):
                        break
                    child, spent[extra] = _plus(child, extra), True
                    appeal[belief.ruled_out(child)] = -np.inf
            yield child if child not in self._seen else _plus(bet.parent, edit)

    def near_boundary(self, size: int, daring: float) -> Edits | None:
        """A solution whose label is anyone's guess, from the edits that look best in a random light."""
        belief, posterior = self._belief, self._belief.posterior
        noise = daring * self._rng.standard_normal(len(posterior.mean))
        ranking = np.argsort(-posterior.mean - noise * posterior.deviation)
        if not len(ranking := ranking[~belief.banned[ranking]]):
            return None
        _, firsts = np.unique(belief.prior.positions[ranking], return_index=True)
        order = self._within_quotas(ranking[np.sort(firsts)])[:size]
        # The edits' own variances are close enough here, and spare a product for each prefix.
        variances = np.cumsum(posterior.variance[order]) * SUM_SHARE + noise_of(np.arange(1, len(order) + 1))
        odds = (posterior.offset + np.cumsum(posterior.mean[order])) / np.sqrt(belief.scale * variances)
        shortest = int(np.argmax(odds > BOUNDARY)) if odds.max() > BOUNDARY else len(order) - 1
        lengths = [*range(shortest, len(order)), *range(shortest - 1, -1, -1)]
        prefixes = (tuple(sorted(order[: length + 1].tolist())) for length in lengths)
        return next((edits for edits in prefixes if edits not in self._seen), None)

    def _within_quotas(self, order: np.ndarray) -> np.ndarray:
        kinds, quotas = self._belief.prior.kinds, self._belief.prior.quotas
        if kinds is None or quotas is None:
            return order
        return order[np.tril(kinds[order, None] == kinds[order]).sum(axis=1) <= quotas[order]]

    def closer_exchanges(self, success: Edits) -> list[Edits]:
        """Exchanges that may keep the flip with a substitute that is closer to its word, closest first."""
        closeness, found = self._belief.prior.closeness, []
        for old in success:
            parent = _minus(success, old)
            gains = np.where(self._belief.insertion_odds(parent) > BOUNDARY, closeness - closeness[old], 0)
            gains[gains <= 0] = -np.inf
            found += [(-gains[new], _plus(parent, new)) for new in self._unseen(parent, gains)]
        return [edits for _, edits in sorted(found)]

    def _bet(self, parent: Edits) -> Bet:
        insertions = self._belief.insertion_odds(parent)
        best = next(self._unseen(parent, insertions), None)
        return Bet(-np.inf if best is None else insertions[best], parent, insertions)

    def _unseen(self, parent: Edits, scores: np.ndarray) -> Iterator[int]:
        ranking = map(int, np.argsort(-scores)[: np.isfinite(scores).sum()])
        return (edit for edit in ranking if _plus(parent, edit) not in self._seen)


def _plus(edits: Edits, edit: int) -> Edits:
    return tuple(sorted({*edits, edit}))


def _minus(edits: Edits, edit: int) -> Edits:
    return tuple(other for other in edits if other != edit)
