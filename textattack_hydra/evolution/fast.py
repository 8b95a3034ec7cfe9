"""The fast search: the paper's population and moves, steered by a belief about each edit's effect."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import count as generations
from itertools import islice, zip_longest
from random import Random
from typing import NamedTuple

import numpy as np

from textattack_hydra.evolution.belief import Belief, Evidence, Prior
from textattack_hydra.evolution.effort import (
    WITH_LABELS,
    WITH_PUSHES,
    WITH_SCORES,
    WITHIN_CAP,
    Effort,
    Tactics,
)
from textattack_hydra.evolution.population import Population
from textattack_hydra.evolution.problem import Outcome, Problem
from textattack_hydra.evolution.proposals import Bet, Edits, Proposer
from textattack_hydra.evolution.pushing import Push, Pusher, with_steps
from textattack_hydra.evolution.scores_and_labels import LabelBelief, ScoreBelief
from textattack_hydra.evolution.solutions import (
    Solution,
    assign,
    changed_positions,
    count,
    count_up_to,
    mutate,
    neighbours,
)
from textattack_hydra.stops import Stop

MOST_EDITS = 1500  # the belief's memory grows with their number squared
ANSWERS_A_FIT = 20  # each so many answers add one more offspring to a generation
PARENTS_A_GENERATION = 4
UNLIKELY = -1.1  # odds below which an offspring is better spent on learning
# Below those odds, the chance that one more query pays falls off exponentially, and so does the wait.
FALL_OFF, HOPELESS = 0.6, -6.0  # its rate, and the odds at which it ends
# Beyond this margin a transformer's scores lie on a plateau, which hides how near its edge is.
SURE, HOPELESS_IF_SURE = 4.0, -3.5
LEAST_WAIT = 2  # queries, before the odds may end a search
REPEAT = 0.2  # what a generation without new offspring counts for, so that a small space ends
WARM_UP = 8  # generations without a flip, after which the prior is trusted less
PLAIN_TRIES = 4  # before a push is looked for, since many texts flip at once
FEW_SOLUTIONS = 60  # asking about them all is as quick as pushing
SMALL_SPACE = 300  # solutions, about as many as a search from labels waits for


class Hearsay(NamedTuple):
    """What other searches of the same text have found out."""

    answers: Sequence[tuple[Solution, Outcome]] = ()  # asking about these again is free
    scores_move: bool = False


def fast_search(
    problem: Problem,
    population: Population,
    rng: Random,
    prior: Prior,
    effort: Effort,
    hearsay: Hearsay = Hearsay(),  # noqa: B008
    push: Push | None = None,
    teach: Callable[[Evidence], None] | None = None,
) -> Stop:
    """Evolve the population, and say why the search stopped. `teach` is called however it ends."""
    search = _Search(problem, population, np.random.default_rng(rng.getrandbits(64)), prior, effort)
    try:
        return search.run(hearsay, push)
    finally:
        if teach and search.belief and search.belief.tried.any():
            teach(search.belief.evidence())


class _Search:
    def __init__(
        self, problem: Problem, population: Population, rng: np.random.Generator, prior: Prior, effort: Effort
    ) -> None:
        self.problem, self.population, self.rng, self.effort = problem, population, rng, effort
        self.start, self.prior = population.members[0], prior
        promise = np.argsort(-prior.mean - 2 * prior.spread, kind="stable").tolist()
        allowed = (edit for edit in promise if problem.allows(self._solution((edit,))))
        self.prior = prior.take(np.array(sorted(islice(allowed, MOST_EDITS)), dtype=int))
        pairs = zip(self.prior.positions.tolist(), self.prior.choices.tolist(), strict=True)
        self.numbers = {pair: number for number, pair in enumerate(pairs)}
        self.asked: dict[Solution, Edits] = {self.start.solution: ()}
        self.seen: set[Edits] = {()}
        self.is_flat = True  # whether the scores have yet to move
        self.allowed_size = len(problem.sizes)
        self.choices_matter = False
        self.belief: Belief | None = None
        self.pusher: Pusher | None = None

    @property
    def fewest(self) -> float:
        """The edits of the smallest flip so far, which may be over the cap."""
        best = self.population.best
        return best.edits if best.outcome.success else math.inf

    def run(self, hearsay: Hearsay, push: Push | None) -> Stop:
        if not len(self.prior.mean):
            return Stop.NO_SUBSTITUTES
        belief: Belief | None = None
        self.is_flat = not hearsay.scores_move
        if margins := self.start.outcome.margins:
            self._shrink(belief := ScoreBelief(self.prior, margins), hearsay, WITH_SCORES)
        if belief is None or self.is_flat:  # rounded scores may hide everything but the flip
            belief = LabelBelief(with_steps(self.prior) if push else self.prior)
            self.pusher = Pusher(push, belief) if push else None
            self._shrink(belief, hearsay, WITH_LABELS)
        else:
            self._wander(belief)
        if self.fewest > self.problem.cap:
            return Stop.CONVERGED
        if self.effort.proves and self.fewest == 2:
            self._try_every_single_edit()
        self._polish(belief)
        return Stop.PROVEN_MINIMAL if self._has_tried_all(self.population.best.edits - 1) else Stop.CONVERGED

    def _recall(self, belief: Belief, hearsay: Hearsay) -> None:
        for done, (solution, outcome) in enumerate(hearsay.answers):
            edits = tuple(self.numbers.get((at, solution[at]), -1) for at in changed_positions(solution))
            if done % ANSWERS_A_FIT == 0:  # a label is read in the light of the latest fit
                belief.fit(self.problem.cap, focus=())
            if -1 in edits:
                continue
            if self.problem.allows(solution):
                self._ask([edits], belief)
            else:  # it can be no answer, but it says as much about its edits
                belief.observe(edits, outcome)

    def _shrink(self, belief: Belief, hearsay: Hearsay, tactics: Tactics) -> None:
        """Look for a success, and then for a smaller one, until the odds no longer justify the wait."""
        self.belief = belief
        self._recall(belief, hearsay)
        proposer, waited = Proposer(belief, self.seen, self.rng), 0
        for generation in generations():
            if (fewest := self.fewest) == 1:
                return
            size = int(min(fewest - 1, self.problem.cap, self.allowed_size))
            self._ban(belief)
            if belief.banned.all() or self._has_tried_all(int(min(fewest - 1, self.problem.cap))):
                return
            members = [
                tuple(edit for edit in self.asked[member.solution] if not belief.banned[edit])
                for member in self.population.members
            ]
            belief.fit(size, focus=[edits for edits in members if len(edits) <= size + 1][-1])
            bets = proposer.bets(size, members[-3:])
            odds = bets[0].odds if bets else -math.inf
            pusher = self._pusher_for(size) if odds <= UNLIKELY else None
            if waited > self._wait(WITH_PUSHES if pusher and pusher.is_telling else tactics, odds):
                return
            is_lost = waited >= LEAST_WAIT and tactics is WITH_SCORES and odds < self.effort.least_odds
            if is_lost and not self._choices_matter(belief):
                return

            is_confined = tactics is WITH_LABELS and self._is_confined()
            now = WITH_PUSHES if pusher else WITHIN_CAP if is_confined else tactics
            turns = now.turns if fewest < math.inf else now.turns_before_any_flip
            group = 1 if odds > UNLIKELY else turns[generation % len(turns)]
            if tactics is WITH_SCORES and not self.effort.tests_groups:
                group = 1
            many = 1 + (len(self.seen) // ANSWERS_A_FIT if waited else 0)
            if group and bets:
                offspring = _broods(proposer, bets[: min(many, PARENTS_A_GENERATION)], group)
            elif is_confined:
                offspring = (proposer.near_boundary(size, daring=2) for _ in range(many))
            else:
                offspring = (self._explore(proposer, generation, bool(bets)) for _ in range(many))
            chosen = [edits for edits in dict.fromkeys(islice(offspring, many)) if edits]
            self._ask(self._ask_pushed(chosen, pusher) if pusher else chosen, belief)
            waited = 0 if self.fewest < fewest else waited + many

    def _wait(self, tactics: Tactics, odds: float) -> float:
        has_success, effort = self.fewest <= self.problem.cap, self.effort
        wait = tactics.wait_for_smaller if has_success else tactics.wait_for_first
        is_sure = not has_success and max(self.start.outcome.margins or [0]) < -SURE
        odds = max(odds, HOPELESS_IF_SURE if is_sure else HOPELESS)
        hope = math.exp(FALL_OFF * min(odds - UNLIKELY, 0))
        wait *= effort.patience * math.sqrt(len(self.prior.mean)) * hope
        return min(wait, effort.longest_wait) * (1 if has_success else effort.share_for_first)

    def _is_confined(self) -> bool:
        """Texts over the cap can only teach. Where that has failed, a small space is better tried out."""
        is_stuck = self.fewest > self.problem.cap and len(self.seen) > len(self.numbers)
        is_small = is_stuck and count_up_to(self.problem.cap, self.problem.sizes, SMALL_SPACE) <= SMALL_SPACE
        return is_small and not self._ready_pusher

    def _pusher_for(self, size: int) -> Pusher | None:
        is_due = self.pusher and self.pusher.is_ready is None and len(self.seen) > PLAIN_TRIES
        if self.pusher and is_due and count_up_to(size, self.problem.sizes, FEW_SOLUTIONS) > FEW_SOLUTIONS:
            self.pusher.get_ready()
        return self._ready_pusher

    @property
    def _ready_pusher(self) -> Pusher | None:
        return self.pusher if self.pusher and self.pusher.is_ready else None

    def _ask_pushed(self, offspring: list[Edits], pusher: Pusher) -> list[Edits]:
        """Returns those that need no push."""
        solutions = {edits: self._solution(edits) for edits in offspring}
        steps = {edits: pusher.steps_for(edits, solution) for edits, solution in solutions.items()}
        pushed = [edits for edits in offspring if steps[edits] and self.problem.allows(solutions[edits])]
        pusher.ask([(edits, solutions[edits], steps[edits]) for edits in pushed])
        return [edits for edits in offspring if edits not in pushed]

    def _choices_matter(self, belief: Belief) -> bool:
        """Whether another choice for the most promising edit that was tried gets another answer.

        To a bag of words, a word's typos are all the same. A transformer may ignore seven and fall to one.
        """
        if self.choices_matter:
            return True
        promise = belief.posterior.mean
        tried = {edit: edits for edits in self.asked.values() for edit in edits}
        for first in sorted(tried, key=lambda edit: -promise[edit]):
            others = np.flatnonzero(belief.same_position[first] & ~belief.banned & (belief.tried == 0))
            if len(others):
                second = int(others[promise[others].argmax()])
                pair = [tried[first], tuple(second if edit == first else edit for edit in tried[first])]
                self._ask(pair[1:], belief)
                one, other = self.problem.evaluate([*map(self._solution, pair)])
                self.choices_matter = one != other
                break
        return self.choices_matter

    def _ban(self, belief: Belief) -> None:
        belief.banned[[self.numbers[pair] for pair in self.problem.banned if pair in self.numbers]] = True

    def _explore(self, proposer: Proposer, generation: int, has_bets: bool) -> Edits | None:
        size = self.allowed_size
        if self._ready_pusher:  # no need for more edits than a success may have
            size = int(min(size, self.fewest, self.problem.cap))
            return proposer.near_boundary(size, daring=1 if self.fewest == math.inf else 0.6)
        if self.fewest < math.inf and has_bets:
            return proposer.near_boundary(size, daring=0.25)
        if generation <= WARM_UP:
            return proposer.near_boundary(size, daring=1)
        return proposer.near_boundary(int(self.rng.integers(math.ceil(0.6 * size), size + 1)), daring=2)

    def _wander(self, belief: Belief) -> None:
        """The paper's blind moves on the best near misses, which find interplay that the belief cannot."""
        if not self.effort.wander:
            return
        rng, waited = Random(int(self.rng.integers(2**32))), 0.0
        numbers = self.numbers
        while (fewest := self.fewest) > 2 and waited < self.effort.wander * len(numbers):
            size = min(fewest - 1, self.problem.cap)
            parent = rng.choice([member for member in self.population.members if member.edits <= size][-2:])
            offspring = [
                tuple(numbers.get((position, child[position]), -1) for position in changed_positions(child))
                for child in mutate(parent.solution, self.problem.sizes, rng)
                if child not in self.asked and count(child) <= size
            ]
            self._ask([edits for edits in offspring if -1 not in edits], belief)
            waited = 0 if self.fewest < fewest else waited + max(len(offspring), REPEAT)

    def _ask(self, offspring: list[Edits], belief: Belief) -> None:
        solutions = [self._solution(edits) for edits in offspring]
        self.asked.update(zip(solutions, offspring, strict=True))
        self.seen.update(offspring)
        for edits, outcome in zip(offspring, self.population.try_out(solutions), strict=True):
            if outcome is None:  # a constraint, most likely on the number of edits
                self.allowed_size = max(1, min(self.allowed_size, len(edits) - 1))
            else:
                self.allowed_size = max(self.allowed_size, len(edits) + 1)
                self.is_flat = self.is_flat and outcome.margins == self.start.outcome.margins
                belief.observe(edits, outcome)

    def _try_every_single_edit(self) -> None:
        for solution in neighbours(self.start.solution, self.problem.sizes):
            if self.fewest > 1 and solution not in self.asked:
                self.asked[solution] = ()  # it may be outside the prior, and nothing is bred from it
                self.population.try_out([solution])

    def _polish(self, belief: Belief) -> None:
        proposer = Proposer(belief, self.seen, self.rng)
        for _ in range(self.effort.polish):
            success = self.asked[self.population.best.solution]
            self._ban(belief)
            belief.fit(self.population.best.edits, focus=success)
            if not (exchanges := proposer.closer_exchanges(success)):
                return
            self.seen.add(exchanges[0])
            if self.population.could_admit(self._solution(exchanges[0])):
                self._ask(exchanges[:1], belief)

    def _has_tried_all(self, size: int) -> bool:
        """Whether every solution of up to so many edits has been asked about."""
        total = count_up_to(size, self.problem.sizes, len(self.asked))
        return total <= len(self.asked) and total == sum(count(each) <= size for each in self.asked)

    def _solution(self, edits: Edits) -> Solution:
        solution = self.start.solution
        for edit in edits:
            solution = assign(solution, int(self.prior.positions[edit]), int(self.prior.choices[edit]))
        return solution


def _broods(proposer: Proposer, bets: list[Bet], group: int) -> Iterable[Edits | None]:
    """Each parent's offspring in turn, since one parent's are much alike."""
    turns = zip_longest(*(proposer.offspring(bet, group) for bet in bets))
    return (child for turn in turns for child in turn if child)
