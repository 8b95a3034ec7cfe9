"""The engine's criterion and gate as TextAttack goal functions."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText

from textattack_hydra.attack.criterion import Target, Task
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Ask, Gate
from textattack_hydra.attack.referee import Referee, Trial
from textattack_hydra.catalogue import Mode
from textattack_hydra.defaults import DEFAULT_BATCH_SIZE, QUERY_BUDGET
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.plugin.texts import chosen_seed
from textattack_hydra.plugin.victims import opened, victim_of
from textattack_hydra.stops import SearchOver
from textattack_hydra.substitutes.attacked_texts import fields_of
from textattack_hydra.victims.answers import Answer, Input, independent_scores
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.victim import Victim

# Answers seen before a model that has given only zeros and ones is taken to have no scores.
ONE_HOT_PATIENCE = 32


class Goal(ClassificationGoalFunction):
    """Sends every text through the example's gate, so `num_queries` is what the victim really answered."""

    mode: ClassVar[Mode]
    maximizable = False
    use_cache = False  # the gate remembers answers
    allow_skip = True

    # The base's constructor only adds a cache of its own and warnings about unknown models.
    def __init__(
        self,
        model_wrapper: Any,
        target: Target = None,
        seed: int | None = None,
        query_budget: float = QUERY_BUDGET,
        model_batch_size: int = DEFAULT_BATCH_SIZE,
        time_limit: float | None = None,
        classes: Sequence[object] | None = None,
        **hosted: Any,
    ) -> None:
        if query_budget < 1:
            raise SetupError(f"The query budget is {query_budget}, but the original text alone takes 1.")
        if time_limit is not None and not time_limit > 0:
            raise SetupError(f"The time limit is a number of seconds above 0, not {time_limit}.")
        self.model = opened(model_wrapper, classes, model_batch_size, **hosted)
        victim_of(self.model, classes, model_batch_size)  # an unusable model is an error now, not in mid-run
        self.target, self.seed, self.classes = target, seed, classes
        self.query_budget, self.batch_size, self.time_limit = query_budget, model_batch_size, time_limit
        self._has_seen_scores = False
        self._samples: dict[object, Answer] = {}  # a few answers of each scale
        self._longest_checked, self._takes_shortcuts = -1, True

    @property
    def num_queries(self) -> int:
        return self.gate.queries

    def init_attack_example(
        self, attacked_text: AttackedText, ground_truth_output: int | str | None
    ) -> tuple[GoalResult, bool]:
        """With None as the label, the victim's own answer stands for it."""
        self.initial_attacked_text, self.ground_truth_output = attacked_text, ground_truth_output
        victim = self._victim(attacked_text)
        self.gate = Gate(victim, self.query_budget, self.time_limit or math.inf, route=self._watching)
        self.task = Task(self.mode, self.target, chosen_seed(self.seed))
        self._referee = Referee(Example(fields_of(attacked_text), ground_truth_output), self.task, self.gate)
        result = self.result(attacked_text, self._referee.original)
        if skip := self._referee.criterion.skip:
            result.goal_status, result.stop_reason = Status.SKIPPED, skip.value
        return result, self.num_queries >= self.query_budget

    def get_results(
        self, attacked_text_list: Sequence[AttackedText], check_skip: bool = False
    ) -> tuple[list[GoalResult], bool]:
        """For TextAttack's own searches, which expect the list to be cut short at the budget."""
        inputs = [text.tokenizer_input for text in attacked_text_list]
        edits = [len(text.attack_attrs["modified_indices"]) for text in attacked_text_list]
        results = []
        try:
            for text, trial in zip(
                attacked_text_list, self._referee.judge(inputs, edits, confirms=True), strict=True
            ):
                results.append(self.result(text, trial))
                if trial.outcome.success:
                    self.check_answers()
        except SearchOver:
            return results, True
        return results, self.num_queries >= self.query_budget

    def result(self, text: AttackedText, trial: Trial) -> GoalResult:
        return GoalResult(text, trial, self._referee, self.ground_truth_output)

    def check_answers(self) -> None:
        if objection := independent_scores(self._samples.values()):
            raise SetupError(objection)
        if self.mode == "score" and self.num_queries > 1 and not self._has_seen_scores:
            raise SetupError(
                "The victim gives no scores, only labels, so a score-based attack has nothing to follow. "
                "Use the recipe hydratext-decision, or mode='decision'."
            )

    def _victim(self, text: AttackedText) -> Victim:
        """Made for each example, since TextAttack sets the batch size after `build`."""
        victim = victim_of(self.model, self.classes, self.batch_size)
        if not victim.classes.names:
            victim = replace(victim, classes=Classes.declared(text.attack_attrs.get("label_names")))
        if victim.has_shortcuts and self._takes_shortcuts and len(text.text) > self._longest_checked:
            (fast,), (plain,) = (
                ask([text.tokenizer_input]) for ask in (victim.ask_exactly, victim.ask_alone)
            )
            self._longest_checked, self._takes_shortcuts = len(text.text), fast.agrees(plain, strictly=True)
        return victim if self._takes_shortcuts else victim.without_shortcuts()

    def _watching(self, ask: Ask) -> Ask:
        def watched(inputs: list[Input]) -> list[Answer]:
            answers = ask(inputs)
            self._has_seen_scores = self._has_seen_scores or any(answer.is_graded for answer in answers)
            for answer in filter(lambda answer: answer.label and answer.scores, answers):
                self._samples.setdefault(answer.scale, answer)
                self._samples[answer.scale, "latest"] = answer
            if self.num_queries >= ONE_HOT_PATIENCE:
                self.check_answers()
            return answers

        return watched

    # The base class requires these two.
    def _is_goal_complete(self, model_output: Answer, attacked_text: AttackedText) -> bool:
        return self._referee.criterion.flips(model_output)

    def _get_score(self, model_output: Answer, attacked_text: AttackedText) -> float:
        edits = len(attacked_text.attack_attrs["modified_indices"])
        return self._referee.criterion.outcome(model_output, edits).f1

    def extra_repr_keys(self) -> list[str]:
        return ["target", "query_budget", "time_limit"]


class ScoreBasedGoal(Goal):
    """f1 is 1 for a success, and otherwise 1 - P(true class), or P(target) if there is one."""

    mode = "score"


class DecisionBasedGoal(Goal):
    """f1 is infinite for a success, and otherwise the number of substituted words. Scores are dropped."""

    mode = "decision"


GOALS: dict[str, type[Goal]] = {goal.mode: goal for goal in (ScoreBasedGoal, DecisionBasedGoal)}
