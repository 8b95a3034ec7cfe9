"""The fast search on a text: its first guesses, its push, and its effort for each kind of edit."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from random import Random

import numpy as np

from textattack_hydra.attack.algorithms import evolve
from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.problem import TextProblem
from textattack_hydra.attack.push import TextPush
from textattack_hydra.edits import FORMS, LOOKALIKES, PADDING, SYNONYMS, TYPOS
from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.belief import Evidence, Prior
from textattack_hydra.evolution.effort import EFFORTS, Effort
from textattack_hydra.evolution.fast import Hearsay, fast_search
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import Solution
from textattack_hydra.substitutes.priors import guess_effects, load_priors, stock_passages

MIXED = "mixed"
# The most queries to wait for a flip: so many, and so many more for each place. The slips of one word do much
# the same, padding has two places, and a mixed search starts from all that the others were told.
WAITS = dict.fromkeys((TYPOS, FORMS, LOOKALIKES), (9, 6)) | {PADDING: (90, 0), MIXED: (12, 0)}
LEAST_ODDS_OF_A_TYPO = -3.0  # in standard deviations


class Fast:
    def __init__(self, effort: str) -> None:
        if effort not in EFFORTS:
            raise SetupError(f"The effort is one of {', '.join(EFFORTS)}, not {effort!r}.")
        load_priors()  # a missing download is an error now, not in mid-run
        self.effort = EFFORTS[effort]

    def __call__(self, problem: TextProblem, rng: Random) -> SearchResult:
        text = FastText(problem, rng, self.effort)
        return text.search(text.prior, text.effort)


class FastText:
    """One text, made ready for one search or several."""

    def __init__(self, problem: TextProblem, rng: Random, effort: Effort) -> None:
        self._problem, self._rng = problem, rng
        self.kinds = [problem.referee.kinds.get(span, SYNONYMS) for span in chain(*problem.choices)]
        self.guesses = guess_effects(problem.example.text, problem.slots, kinds=self.kinds)
        positions = np.repeat(np.arange(len(problem.sizes)), problem.sizes)
        choices = np.concatenate([np.arange(1, size + 1) for size in problem.sizes])
        self.prior = Prior(positions, choices, *self.guesses)
        if quotas := problem.company.quotas:
            most = np.array([quotas[kind] for kind in self.kinds])
            self.prior = self.prior._replace(kinds=np.array(self.kinds), quotas=most)
        self.kind = MIXED if quotas else self.kinds[0]
        self.margins = problem.referee.original.outcome.margins
        self.effort = effort if self.kind == SYNONYMS else self._effort_for_kind(effort)

    def search(
        self,
        prior: Prior,
        effort: Effort,
        passages: Iterable[list[str]] = (),
        teach: Callable[[Evidence], None] | None = None,
    ) -> SearchResult:
        """`passages` are tried for a push before the stock ones."""
        problem = self._problem
        can_push = self.kind == SYNONYMS and not self.margins and not problem.is_constrained
        stock = stock_passages(problem.example.random(0, "push"))
        push = TextPush(problem, chain(passages, stock)) if can_push else None
        parts = self._rng, prior, effort, self._hearsay(), push, teach
        return evolve(
            problem, lambda population: fast_search(problem, population, *parts), ranks_failures=False
        )

    def _hearsay(self) -> Hearsay:
        problem, known = self._problem, self._problem.company.known
        told = {problem.solution(spans): outcome for spans, outcome in known.items()}
        answers: Mapping[Solution | None, Outcome | None] = told | problem.outcomes
        return Hearsay(
            [(each, outcome) for each, outcome in answers.items() if each and any(each) and outcome],
            any(outcome.margins != self.margins and not outcome.success for outcome in known.values()),
        )

    def _effort_for_kind(self, effort: Effort) -> Effort:
        least, a_place = WAITS[self.kind]
        wait = effort.patience * (least + a_place * len(self._problem.sizes))
        effort = effort._replace(longest_wait=wait, polish=0)  # one slip or passage is as good as another
        if self.kind != TYPOS:
            return effort
        least_odds = LEAST_ODDS_OF_A_TYPO * math.sqrt(effort.patience)
        return effort._replace(least_odds=least_odds, tests_groups=False)
