"""One example as a `Problem`: solutions in, the goal's outcomes back."""

import math
from collections.abc import Sequence

from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.evolution.solutions import Solution, count, original
from textattack_hydra.plugin.candidates import Candidates
from textattack_hydra.plugin.goals import Goal, Verdict
from textattack_hydra.substitutes.similarity import Similarity
from textattack_hydra.victims.gate import SearchOver


def edit_cap(words: int, rate: float) -> int:
    """The most words that a success may change. One is always allowed."""
    return max(1, math.floor(words * rate + 1e-9))


class TextProblem:
    """Also keeps the smallest success seen, so that a search cut short still returns it."""

    def __init__(
        self, candidates: Candidates, goal: Goal, similarity: Similarity, rate: float, patience: float
    ) -> None:
        self.candidates, self.goal = candidates, goal
        self.sizes = [len(slot.substitutes) for slot in candidates.slots]
        self.cap = edit_cap(candidates.words, rate)
        self.verdicts: dict[Solution, Verdict | None] = {original(self.sizes): goal.original}
        self.smallest_success: Solution | None = None
        self.progress: list[list[int]] = []
        self._similarity = similarity
        self._similarities: dict[Solution, float] = {}
        self._patience, self._repeats = patience, 0

    def allows(self, solution: Solution) -> bool:
        return self.candidates.allows(solution)

    def evaluate(self, solutions: Sequence[Solution]) -> list[Outcome | None]:
        fresh: dict[Solution, None] = {}
        for solution in solutions:
            if solution in self.verdicts or solution in fresh:
                self._repeats += 1
                continue
            self._repeats = 0
            if self.allows(solution):
                fresh[solution] = None
            else:
                self.verdicts[solution] = None
                self.goal.gate.check_time()
        if fresh:
            self._ask(list(fresh))
        elif self._repeats >= self._patience:
            raise SearchOver("repeats")
        return [verdict and verdict.outcome for verdict in map(self.verdicts.__getitem__, solutions)]

    def similarity(self, solutions: Sequence[Solution]) -> list[float]:
        if fresh := [s for s in dict.fromkeys(solutions) if s not in self._similarities]:
            self.goal.gate.check_time()
            texts = [self.candidates.edited(solution) for solution in fresh]
            scores = [float(score) for score in self._similarity(self.candidates.text, texts)]
            if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
                raise SetupError(f"Expected {len(texts)} finite similarities, and got {scores!r:.200}.")
            self._similarities.update(zip(fresh, scores, strict=True))
        return [self._similarities[solution] for solution in solutions]

    def succeeds(self, solution: Solution | None) -> bool:
        """Whether the victim is known to flip on this solution, within the cap."""
        if solution is None or count(solution) > self.cap:
            return False
        verdict = self.verdicts.get(solution)
        return verdict is not None and verdict.outcome.success

    def _ask(self, solutions: list[Solution]) -> None:
        step = self.goal.batch_size  # a long text's whole neighbourhood would not fit in memory
        for start in range(0, len(solutions), step):
            batch = solutions[start : start + step]
            edits = [count(solution) for solution in batch]
            verdicts = self.goal.judge([self.candidates.victim_input(s) for s in batch], edits)
            for solution, size, verdict in zip(batch, edits, verdicts, strict=True):
                self.verdicts[solution] = verdict
                if verdict.outcome.success and (
                    not self.smallest_success or size < count(self.smallest_success)
                ):
                    self.smallest_success = solution
                    if size <= self.cap:
                        self.progress.append([verdict.queries, size])
