"""A guest's search on one example. Whichever way it asks the model, the referee answers."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from random import Random
from typing import Any, Protocol

import numpy as np
import torch
from textattack.goal_function_results import ClassificationGoalFunctionResult as Result
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText

from textattack_hydra.attack.referee import Referee, Trial
from textattack_hydra.edits import Spans
from textattack_hydra.errors import HydraError, SetupError
from textattack_hydra.generators import Generators
from textattack_hydra.plugin.texts import attacked_text
from textattack_hydra.stops import SearchOver, Stop
from textattack_hydra.victims.answers import Answer, Input

# The names that TextAttack's recipes know a pair's fields by.
FIELD_NAMES = {1: ["text"], 2: ["premise", "hypothesis"]}
# What an Attack gives its search method.
HOOKS = (
    *("get_transformations", "get_indices_to_order", "filter_transformations"),
    *("get_goal_results", "goal_function"),
)
IDLE_CALLS = 10_000  # in a row without a new text. They cost no query, so the budget would never end them.


class Rules(Protocol):
    """Which texts may be a guest's answer."""

    def edits(self, text: AttackedText) -> Spans | None:
        """None for a text that breaks the rules."""

    def is_proposal(self, text: AttackedText) -> bool:
        """False for a text that only probes the model."""


class _Ended(BaseException):
    """Passes through a guest's `except Exception`."""


class Visit:
    def __init__(self, referee: Referee, rules: Rules, ends_at_a_flip: bool = False) -> None:
        self.referee, self._rules, self._ends_at_a_flip = referee, rules, ends_at_a_flip
        self.original = original_text(referee)
        criterion = referee.criterion
        known = [*(criterion.original.scores or ()), criterion.original.label, criterion.target]
        self.classes = referee.gate.victim.classes.including(filter(None, known))
        self.truth = self.place(criterion.original.label)
        self._asked: set[int] = set()
        self._idle_calls = 0
        self._ending: Exception | None = None

    def run(self, search: Callable[[], Result], rng: Random) -> Spans | None:
        """The edits of the answer that it returns."""
        seed = rng.getrandbits(32)
        try:
            with Generators(seed).swapped():
                np.random.seed(seed)
                text = search().attacked_text
            (trial,) = self.judge([text], is_answer=True)
        except _Ended:
            pass
        except SystemExit as error:  # its exit code would read as a verdict
            raise RuntimeError(f"The attack called exit({error.code!r}).") from error
        if self._ending:  # even if the guest caught it
            raise self._ending
        spans = self._rules.edits(text)
        # Not an error: those rows leave the figures, which would reward it.
        if spans is None and trial.outcome.success:
            warnings.warn(
                "An attack answered with edits that it may not make, which do not count. To keep its own "
                "edits, give a whole Attack.",
                stacklevel=1,
            )
        return spans or None

    def judge(self, texts: Sequence[AttackedText], is_answer: bool = False) -> list[Trial]:
        """Each text that keeps the rules is noted as a possible answer."""
        referee, trials = self.referee, []
        with self.guarded():
            for text, trial in zip(texts, self._ask([text.tokenizer_input for text in texts]), strict=True):
                matters = trial.outcome.success or referee.is_nearer(trial.outcome)
                if matters and (is_answer or self._rules.is_proposal(text)):
                    spans = self._rules.edits(text)
                    trial = trial._replace(outcome=referee.note(spans, trial)) if spans else trial
                trials.append(trial)
            if self._ends_at_a_flip and referee.success(None):
                raise SearchOver(Stop.CONVERGED)
        return trials

    def scores(self, inputs: Sequence[Input]) -> np.ndarray:
        with self.guarded():
            answers = [self._usable(trial.answer) for trial in self._ask(inputs)]
        self.classes = self.classes.including(answer.label for answer in answers if answer.label)
        return np.array([self._vector(answer) for answer in answers])

    def result(self, text: AttackedText, trial: Trial) -> Result:
        answer, succeeds = self._usable(trial.answer), trial.outcome.success
        status = Status.SUCCEEDED if succeeds and self._rules.edits(text) else Status.SEARCHING
        output, queries = self.place(answer.label), self.referee.gate.queries
        return Result(text, self._vector(answer), output, status, self._score(trial), queries, self.truth)

    def place(self, name: str | None) -> int:
        """Of a class among the model's outputs, or -1."""
        self.classes = self.classes.including(filter(None, [name]))
        found = self.classes.find(name)
        return -1 if found is None else self.classes.names.index(found)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around our own work in the guest's calls, so that the guest cannot go on after the end."""
        try:
            if self._ending:
                raise self._ending
            self.referee.gate.check_time()
            yield
        except (SearchOver, HydraError) as ending:
            self._ending = ending
            raise _Ended from None

    def _ask(self, inputs: Sequence[Input]) -> Iterator[Trial]:
        known = len(self._asked)
        self._asked.update(map(hash, inputs))
        self._idle_calls = 0 if len(self._asked) > known else self._idle_calls + 1
        if self._idle_calls >= IDLE_CALLS:
            raise SearchOver(Stop.REPEATS)
        return self.referee.judge(inputs, [0] * len(inputs))

    def _usable(self, answer: Answer) -> Answer:
        """A text that got no class must not look like a flip."""
        return answer if self.referee.criterion.is_answer(answer) else self.referee.original.answer

    def _vector(self, answer: Answer) -> np.ndarray:
        scores = answer.scores or {self.classes.find(answer.label) or "": 1.0}
        names = self.classes.in_order(max(2, len(self.classes.names)))
        return np.array([scores.get(name, 0.0) for name in names])

    def _score(self, trial: Trial) -> float:
        """As TextAttack's goals give it. They go on ranking the flips, where f1 is 1 for them all."""
        criterion, (outcome, answer, _) = self.referee.criterion, trial
        if not outcome.success:
            return float(outcome.f1)
        if not answer.scores or answer.scale == "labels":
            return 1.0
        return answer.scores.get(criterion.target or "", 1 - answer.scores.get(criterion.label, 0.0))


class CountedModel(ModelWrapper):
    """All that a guest has of the model."""

    model = None
    visit: Visit | None = None

    def __call__(self, text_input_list: Sequence[Input], **_: Any) -> np.ndarray:
        if self.visit is None:
            raise SetupError("The attack asks the model while it is built, where no row's budget pays.")
        return self.visit.scores(list(text_input_list))

    @property
    def classes(self) -> Sequence[str] | None:
        return self.visit.classes.names if self.visit and self.visit.classes.complete else None


class RunGoal(UntargetedClassification):
    """The run's own goal, with its target if it has one."""

    maximizable = use_cache = False
    target_max_score = None

    # The base's constructor only adds a cache of its own and warnings about unknown models.
    def __init__(self, visit: Visit) -> None:
        self._visit, gate = visit, visit.referee.gate
        self.model = CountedModel()
        self.model.visit = visit
        self.query_budget, self.batch_size = gate.budget, gate.victim.batch_size
        self.initial_attacked_text, self.ground_truth_output = visit.original, visit.truth
        target = visit.referee.criterion.target
        self.target_class = None if target is None else visit.place(target)
        self.most_edits = visit.referee.cap

    @property
    def num_queries(self) -> int:
        return self._visit.referee.gate.queries

    @num_queries.setter
    def num_queries(self, _: int) -> None:
        """A search that asks the model directly may add its own count, which the gate already has."""

    def get_results(
        self, texts: Sequence[AttackedText], check_skip: bool = False
    ) -> tuple[list[Result], bool]:
        """Never says that the search is over: some of TextAttack's crash on a list that is cut short."""
        texts = list(texts)
        return list(map(self._visit.result, texts, self._visit.judge(texts), strict=True)), False


def original_text(referee: Referee) -> AttackedText:
    return attacked_text(FIELD_NAMES[len(referee.example.texts)], referee.example.texts)


def fresh_copy(search: SearchMethod) -> SearchMethod:
    """So that no row depends on those before it. Networks are shared, and its own Attack is left behind."""
    values = vars(search)
    memo = {id(value): value for value in values.values() if isinstance(value, torch.nn.Module)}
    return deepcopy(search, memo | {id(values[name]): None for name in HOOKS if name in values})


class FirstFailure:
    """Shows where a guest raised, once. The records have only the message."""

    def __init__(self) -> None:
        self._is_shown = False

    @contextmanager
    def shown(self) -> Iterator[None]:
        try:
            yield
        except SearchOver, HydraError:
            raise
        except Exception:
            if not self._is_shown:
                self._is_shown = True
                logging.getLogger(__name__).warning("An attack failed on a row.", exc_info=True)
            raise
