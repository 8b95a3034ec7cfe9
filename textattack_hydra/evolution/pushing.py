"""Learning from labels far from the boundary, where every answer would be the same.

A push adds words of another class to a solution, until its label is anyone's guess. The answer then tells
good edits from poor ones. A pushed text is only a question: it never joins the population.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.linalg import block_diag

from textattack_hydra.evolution.belief import Belief, Prior, noise_of
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import Solution

# Not fitted:
STEPS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 5)  # words that each further step adds
STEP_EFFECT, STEP_DOUBT = 2.5, 0.6  # of one word, in typical effects; and as a share of that
FAR, AIM = -1.0, -0.3  # odds below which a solution is pushed, and those that it is pushed to


class Push(Protocol):
    def find(self) -> bool:
        """Look for words that flip the original when all are added. It may cost a few queries."""

    def ask(self, questions: Sequence[tuple[Solution, int]]) -> list[Outcome | None]:
        """About solutions with so many of those words. None where the victim named no class."""


def with_steps(prior: Prior) -> Prior:
    """The steps follow the edits, each at a position of its own, and are strong or weak together."""
    effects, zeros = STEP_EFFECT * np.sqrt(STEPS), np.zeros(len(STEPS))
    return prior._replace(
        positions=np.append(prior.positions, prior.positions.max() + 1 + np.arange(len(STEPS))),
        choices=np.append(prior.choices, zeros.astype(int)),
        mean=np.append(prior.mean, effects),
        spread=np.append(prior.spread, STEP_DOUBT * effects),
        directions=block_diag(prior.directions, zeros[:, None] + 1),
        trend=np.append(prior.trend, zeros),
        closeness=np.append(prior.closeness, zeros),
    )


class Pusher:
    def __init__(self, push: Push, belief: Belief) -> None:
        """The belief's prior must come from `with_steps`."""
        self._push, self._belief = push, belief
        self._steps = list(range(len(belief.tried) - len(STEPS), len(belief.tried)))
        belief.banned[self._steps] = True
        self._asked: set[tuple[Solution, int]] = set()
        self._answers: set[tuple[int, bool]] = set()
        self.is_ready: bool | None = None  # None until it has been looked for

    @property
    def is_telling(self) -> bool:
        """Whether edits have decided the label at some strength of push, as they must for it to help."""
        return any((steps, False) in self._answers for steps, flipped in self._answers if flipped)

    def get_ready(self) -> None:
        self.is_ready = self._push.find()

    def steps_for(self, edits: Sequence[int], solution: Solution) -> int:
        """0 where the solution is better asked about as it is."""
        mean, variance = self._belief.margin(edits)
        margins = mean + np.cumsum([0, *self._belief.posterior.mean[self._steps]])
        odds = margins / np.sqrt(variance + noise_of(len(edits)))
        steps = int(np.abs(odds - AIM).argmin())
        return 0 if odds[0] > FAR or (solution, steps) in self._asked else steps

    def ask(self, questions: Sequence[tuple[Sequence[int], Solution, int]]) -> None:
        self._asked.update((solution, steps) for _, solution, steps in questions)
        outcomes = self._push.ask([(solution, sum(STEPS[:steps])) for _, solution, steps in questions])
        for (edits, _, steps), outcome in zip(questions, outcomes, strict=True):
            if outcome is not None:
                self._belief.observe([*edits, *self._steps[:steps]], outcome)
                self._answers.add((steps, outcome.success))
