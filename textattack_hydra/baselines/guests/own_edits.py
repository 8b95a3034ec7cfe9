"""A whole TextAttack Attack as it is built, with its queries counted by our gate."""

from collections.abc import Sequence
from copy import copy
from random import Random
from typing import Any

from textattack import Attack
from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import UntargetedClassification
from textattack.shared import AttackedText

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.referee import Referee
from textattack_hydra.baselines.guests.visit import CountedModel, FirstFailure, RunGoal, Visit, fresh_copy
from textattack_hydra.edits import Spans
from textattack_hydra.plugin.goals import Goal
from textattack_hydra.plugin.search import SolutionSearch
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.attacked_texts import fields_of, word_spans
from textattack_hydra.substitutes.protected import Protection
from textattack_hydra.substitutes.word_diff import word_diff


class OwnEdits:
    """A `Search`. `model` is the one that the attack was built on, if it was built for this run."""

    def __init__(
        self, attack: Attack, protect: Sequence[str] = (), model: CountedModel | None = None
    ) -> None:
        self.attack, self._model = attack, model or CountedModel()
        self._protection, self._failure = Protection(protect), FirstFailure()

    def __call__(self, referee: Referee, rng: Random) -> SearchResult:
        limits = _Limits(referee.example, self._protection)
        visit = self._model.visit = Visit(referee, limits)
        attack = self._for_one_example(limits)
        with self._failure.shown():
            try:
                if not attack.get_indices_to_order(visit.original)[0]:
                    return SearchResult(Stop.NO_SUBSTITUTES)
                return SearchResult(Stop.CONVERGED, visit.run(lambda: self._search(attack, visit), rng))
            finally:
                attack.clear_cache()

    def _for_one_example(self, limits: _Limits) -> Attack:
        """A copy, so that the user's own object stays as it is."""
        attack = copy(self.attack)
        attack.pre_transformation_constraints = [*attack.pre_transformation_constraints, _OpenWords(limits)]
        attack.goal_function, attack.search_method = (
            copy(attack.goal_function),
            fresh_copy(attack.search_method),
        )
        search = attack.search_method
        search.get_transformations = attack.get_transformations
        search.get_indices_to_order = attack.get_indices_to_order
        search.filter_transformations = attack.filter_transformations
        if limits.protection:
            attack.constraints = [_Within(limits), *attack.constraints]
            if isinstance(search, SolutionSearch):
                search.is_constrained = True
        return attack

    def _search(self, attack: Attack, visit: Visit) -> Any:
        goal, search = attack.goal_function, attack.search_method
        if type(goal) is UntargetedClassification and not goal.maximizable:
            goal = RunGoal(visit)
            start = visit.result(visit.original, visit.referee.original)
        else:
            start = self._start_own_goal(goal, visit)
        search.goal_function, search.get_goal_results = goal, goal.get_results
        return search(start)

    def _start_own_goal(self, goal: Any, visit: Visit) -> Any:
        """It steers the search. What counts as a success is still for the run to say."""
        own_results = goal.get_results

        def get_results(texts: Sequence[AttackedText], **options: Any) -> Any:
            visit.judge(texts)
            return own_results(texts, **options)

        goal.model, goal.get_results = self._model, get_results
        if isinstance(goal, Goal):  # its search shows its flips only at its end, which must come in time
            goal.query_budget = min(goal.query_budget, visit.referee.gate.budget)
        start, _ = goal.init_attack_example(visit.original, visit.truth)
        if start.goal_status == Status.SKIPPED:
            raise ValueError("The attack's goal function skips this row. Give the run the same --target.")
        return start


class _Limits:
    """Only the last text of a pair changes, and nothing that is protected."""

    def __init__(self, example: Example, protection: Protection) -> None:
        self._example, self.protection = example, protection
        self._kept = protection.kept(example.text)

    def edits(self, text: AttackedText) -> Spans | None:
        *context, edited = fields_of(text)
        spans = word_diff(self._example.text, edited)
        is_within = tuple(context) == self._example.texts[:-1] and not any(map(self._touches, spans))
        return spans if is_within else None

    def is_proposal(self, text: AttackedText) -> bool:
        return "last_transformation" in text.attack_attrs

    def _touches(self, span: tuple[int, int, str]) -> bool:
        """An insertion does where it splits a phrase."""
        start, end, _ = span
        return (
            any(self._kept[start:end]) if start < end else self._kept[max(0, start - 1) : end + 1] == b"\1\1"
        )


class _OpenWords(PreTransformationConstraint):
    def __init__(self, limits: _Limits) -> None:
        self._limits = limits

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        fields = fields_of(current_text)
        kept, spans = self._limits.protection.kept(fields[-1]), word_spans(current_text, len(fields) - 1)
        return {index for index, (start, end) in enumerate(spans) if start >= 0 and not any(kept[start:end])}


class _Within(Constraint):
    """A transformation may change other words than the one that it is given."""

    def __init__(self, limits: _Limits) -> None:
        super().__init__(compare_against_original=False)
        self._limits = limits

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return self._limits.edits(transformed_text) is not None
