"""The non-dominated population P (section 3.2.2)."""

from collections.abc import Sequence
from typing import NamedTuple

from textattack_hydra.evolution.problem import Outcome, Problem
from textattack_hydra.evolution.solutions import Solution, count, original


class Member(NamedTuple):
    solution: Solution
    edits: int
    outcome: Outcome


class Population:
    """Starts as the original alone. `members` rises in edits and so in f1 (Lemma 5).

    Without `ranks_failures`, the newer of two tied failures stands, and the encoder reads only successes.
    """

    def __init__(self, problem: Problem, ranks_failures: bool = True) -> None:
        self._problem, self._ranks_failures = problem, ranks_failures
        start = original(problem.sizes)
        (outcome,) = problem.evaluate([start])
        assert outcome is not None, "no constraint is asked about the original"
        self.members = [Member(start, 0, outcome)]

    @property
    def best(self) -> Member:
        """x*, the only member that can be a success (Theorem 6)."""
        return self.members[-1]

    def could_admit(self, solution: Solution) -> bool:
        """False when a known success keeps the solution out, whatever the victim would answer."""
        best = self.best
        if not best.outcome.success:
            return True
        edits = count(solution)
        return edits < best.edits or (edits == best.edits and self._wins_tie(solution, best))

    def offer(self, solution: Solution, outcome: Outcome) -> None:
        """Lines 7 to 9 of Algorithm 1."""
        edits = count(solution)
        smaller = [member for member in self.members if member.edits <= edits]
        rival = smaller[-1]  # the highest f1 among those that could be better
        if rival.outcome.f1 > outcome.f1:
            return
        if rival.outcome.f1 == outcome.f1 and (rival.edits < edits or not self._wins_tie(solution, rival)):
            return
        if rival.edits == edits:
            smaller.pop()
        larger = [m for m in self.members if m.edits > edits and m.outcome.f1 > outcome.f1]
        self.members = [*smaller, Member(solution, edits, outcome), *larger]

    def try_out(self, solutions: Sequence[Solution]) -> list[Outcome | None]:
        """Evaluate solutions and offer each, unless a constraint refuses it."""
        outcomes = self._problem.evaluate(solutions)
        for solution, outcome in zip(solutions, outcomes, strict=True):
            if outcome is not None:
                self.offer(solution, outcome)
        return outcomes

    def _wins_tie(self, newcomer: Solution, member: Member) -> bool:
        """Eq. 7. The newcomer also wins when the two are exactly as similar."""
        if newcomer == member.solution or not (member.outcome.success or self._ranks_failures):
            return True
        new, old = self._problem.similarity([newcomer, member.solution])
        return new >= old
