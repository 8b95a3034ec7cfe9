"""The first objective, f1, as TextAttack goal functions (eqs. 5, 6, 9 and 10)."""

import math
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from statistics import mode
from typing import Any, NamedTuple

from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText

from textattack_hydra.defaults import DEFAULT_BATCH_SIZE, QUERY_BUDGET
from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.evolution.problem import Outcome
from textattack_hydra.plugin.examples import example_random
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.victims.answers import Answer
from textattack_hydra.victims.gate import Gate, SearchOver
from textattack_hydra.victims.inputs import Input
from textattack_hydra.victims.victim import Classifier, Victim

Label = int | str
Target = Label | Mapping[Any, Label | Sequence[Label]] | None

# Answers seen before a model that has given only zeros and ones is taken to have no scores.
ONE_HOT_PATIENCE = 32
MOST_ASKINGS = 5  # about an original, for each recheck
TINY = 1e-15  # keeps the log-odds of a probability of 0 finite


class Verdict(NamedTuple):
    outcome: Outcome
    answer: Answer
    queries: int  # spent when it arrived


class Goal(ClassificationGoalFunction):
    """Sends every text through the example's gate, so `num_queries` is what the victim really answered."""

    maximizable = False
    use_cache = False  # the gate remembers answers
    allow_skip = True

    # The base's constructor only adds a cache of its own and warnings about unknown models.
    def __init__(
        self,
        model_wrapper: Classifier,
        target: Target = None,
        seed: int | None = None,
        query_budget: float = QUERY_BUDGET,
        model_batch_size: int = DEFAULT_BATCH_SIZE,
        time_limit: float = math.inf,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if query_budget < 1:
            raise SetupError(f"The query budget is {query_budget}, but the original text alone takes 1.")
        self.model = model_wrapper
        self.victim = model_wrapper if isinstance(model_wrapper, Victim) else Victim(model_wrapper)
        self.target, self.seed = target, seed
        self.query_budget, self.batch_size = query_budget, model_batch_size
        self.time_limit, self.clock = time_limit, clock

    @abstractmethod
    def _outcome(self, answer: Answer, edits: int) -> Outcome: ...

    def _visible(self, answer: Answer) -> Answer:
        return answer

    def check_answers(self) -> None:
        """Raise if what the victim has answered so far does not suit this goal."""

    @property
    def num_queries(self) -> int:
        return self.gate.queries

    def init_attack_example(
        self, attacked_text: AttackedText, ground_truth_output: Label | None
    ) -> tuple[GoalResult, bool]:
        """With None as the label, the victim's own answer stands for it."""
        self.initial_attacked_text = attacked_text
        self.victim.batch_size = self.batch_size  # TextAttack sets this and the budget after `build`
        self.gate = Gate(self.victim, self.query_budget, self.time_limit, self.clock)
        self._confirmed: set[int] = set()
        self.unconfirmed = 0

        self.victim.suggest_classes(attacked_text.attack_attrs.get("label_names"))
        answer = self._original_answer(attacked_text.tokenizer_input)
        self.ground_truth_output = (answer.label or 0) if ground_truth_output is None else ground_truth_output
        self.true_class = self._class_number(self.ground_truth_output, answer, "label")
        self.target_class = self._draw_target(attacked_text, answer)
        self.original = Verdict(self._outcome(answer, 0), self._visible(answer), self.num_queries)
        result = self.result(attacked_text, self.original)
        if answer.label != self.true_class or self.original.outcome.success:
            result.goal_status = Status.SKIPPED
            result.stop_reason = "already at target" if answer.label == self.target_class else "misclassified"
        return result, self.num_queries >= self.query_budget

    def judge(self, inputs: Sequence[Input], edits: Sequence[int]) -> Iterator[Verdict]:
        """Yield each text's verdict as it arrives. Raises SearchOver where the budget or the time ends."""
        done = 0
        while done < len(inputs):
            for answer, queries in self.gate.ask(inputs[done:]):
                if self.victim.rechecks and self._flips(answer):
                    answer, queries = self._confirm(inputs[done], answer), self.num_queries
                outcome = self._outcome(answer, edits[done])
                if outcome.success or queries >= ONE_HOT_PATIENCE:
                    self.check_answers()
                done += 1
                yield Verdict(outcome, self._visible(answer), queries)

    def get_results(
        self, attacked_text_list: Sequence[AttackedText], check_skip: bool = False
    ) -> tuple[list[GoalResult], bool]:
        """For TextAttack's own searches, which expect the list to be cut short at the budget."""
        inputs = [text.tokenizer_input for text in attacked_text_list]
        edits = [len(text.attack_attrs["modified_indices"]) for text in attacked_text_list]
        results = []
        try:
            for text, verdict in zip(attacked_text_list, self.judge(inputs, edits), strict=True):
                results.append(self.result(text, verdict))
        except SearchOver:
            return results, True
        return results, self.num_queries >= self.query_budget

    def result(self, text: AttackedText, verdict: Verdict) -> GoalResult:
        return GoalResult(
            text,
            verdict.answer,
            self.victim.classes,
            Status.SUCCEEDED if verdict.outcome.success else Status.SEARCHING,
            verdict.outcome.f1,
            self.num_queries,
            self.ground_truth_output,
        )

    def failure(self, reason: str, flipped_over_cap: bool) -> GoalResult:
        """It carries the original text, so that it cannot be taken for an adversarial example."""
        result = self.result(self.initial_attacked_text, self.original)
        if reason != "timed out":
            reason = "over cap" if flipped_over_cap else "unconfirmed" if self.unconfirmed else reason
        result.stop_reason = reason
        return result

    def _flips(self, answer: Answer) -> bool:
        if self.target_class is not None:
            return answer.label == self.target_class
        return answer.label is not None and answer.label != self.true_class

    def _confirm(self, text: Input, answer: Answer) -> Answer:
        """Ask again until the flips lead by `rechecks`. One stray answer does not sink a real flip."""
        needed, lead = self.victim.rechecks, 0
        while hash(text) not in self._confirmed:
            answer = self.gate.recheck(text)
            lead += 1 if self._flips(answer) else -1
            if lead == needed:
                self._confirmed.add(hash(text))
            elif lead == -min(needed, 2):
                self.unconfirmed += 1
                break
        return answer

    def _original_answer(self, text: Input) -> Answer:
        """The exact model's answer, asked for until one class leads by `rechecks`."""
        answers = [self.gate.recheck(text)]
        with suppress(SearchOver):
            while (
                _lead(answers) < self.victim.rechecks and len(answers) < MOST_ASKINGS * self.victim.rechecks
            ):
                answers.append(self.gate.recheck(text))
        label = mode(answer.label for answer in answers)
        if label is None:
            raise VictimError("The model named no class for the original text.")
        return self.gate.remember(text, next(answer for answer in answers if answer.label == label))

    def _class_number(self, label: object, answer: Answer, role: str) -> int:
        classes = self.victim.classes
        if isinstance(label, str):
            number = classes.find(label)
            if number is None and classes.names and not classes.declared:
                number = classes.number(label)
            if number is None:
                known = f"one of {classes.names}" if classes.names else "a class number"
                raise SetupError(f"The {role} {label!r} is not {known}.")
            return number
        if not classes.ordered:
            raise SetupError(
                f"The {role} is the number {label}, but the model answers with names such as "
                f"{classes.names[0]!r}. Give the wrapper a `classes` list, or the data set `label_names`."
            )
        count = len(answer.probabilities or classes.names) or math.inf
        if not isinstance(label, Integral) or not 0 <= int(label) < count:
            raise SetupError(f"The {role} {label!r} is not a class of this model, numbered from 0.")
        return int(label)

    def _draw_target(self, example: AttackedText, answer: Answer) -> int | None:
        """Eq. 8."""
        target = self.target
        if isinstance(target, Mapping):
            by_class = {self._class_number(key, answer, "label"): value for key, value in target.items()}
            choices = by_class.get(self.true_class, [])
            choices = [choices] if isinstance(choices, str | int | Integral) else list(choices)
            if not choices:
                raise SetupError(f"The target mapping has no class for label {self.ground_truth_output!r}.")
            target = example_random(self.seed, example, "target").choice(choices)
        return None if target is None else self._class_number(target, answer, "target")

    # The base class requires these two.
    def _is_goal_complete(self, model_output: Answer, attacked_text: AttackedText) -> bool:
        return self._flips(model_output)

    def _get_score(self, model_output: Answer, attacked_text: AttackedText) -> float:
        return self._outcome(model_output, len(attacked_text.attack_attrs["modified_indices"])).f1

    def extra_repr_keys(self) -> list[str]:
        return ["target", "query_budget"]


def _lead(answers: Sequence[Answer]) -> int:
    first, second, *_ = *sorted(Counter(answer.label for answer in answers).values(), reverse=True), 0
    return first - second


class ScoreBasedGoal(Goal):
    """f1 is 1 for a success, and otherwise 1 - P(true class), or P(target) if there is one."""

    def _outcome(self, answer: Answer, edits: int) -> Outcome:
        if answer.probabilities is None:  # a refusal, or a probability of 1 written as an integer
            return Outcome(self._flips(answer), float(self._flips(answer)))
        others = list(answer.probabilities)
        if self.target_class is None:
            obstacle = others.pop(self.true_class)
            wanted = others
        else:
            wanted = [others.pop(self.target_class)]
            obstacle = max(others)
        margins = tuple([math.log((p + TINY) / (obstacle + TINY)) for p in wanted])
        success = self._flips(answer)
        return Outcome(success, 1.0 if success else sum(wanted), margins)  # 1 - p would round to 0

    def check_answers(self) -> None:
        if self.num_queries > 1 and not self.victim.gives_scores:
            raise SetupError(
                "The victim gives no scores, only labels, so a score-based attack has nothing to follow. "
                "Use the recipe hydratext-decision, or mode='decision'."
            )


class DecisionBasedGoal(Goal):
    """f1 is infinite for a success, and otherwise the number of substituted words. Scores are dropped."""

    def _outcome(self, answer: Answer, edits: int) -> Outcome:
        success = self._flips(answer)
        return Outcome(success, math.inf if success else edits)

    def _visible(self, answer: Answer) -> Answer:
        return Answer(answer.label)


GOALS: dict[str, type[Goal]] = {"score": ScoreBasedGoal, "decision": DecisionBasedGoal}
