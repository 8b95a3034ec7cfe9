"""A built-in TextAttack recipe as it ships, with its queries counted by our gate."""

import random
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from textattack import attack_recipes
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.constraints import PreTransformationConstraint
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.shared import AttackedText

from textattack_hydra.baselines.word_diff import word_diff
from textattack_hydra.edits import Edit
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.examples import example_random
from textattack_hydra.plugin.goals import Label, ScoreBasedGoal, Verdict
from textattack_hydra.plugin.problem import edit_cap
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.substitutes.source import fields_of
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.gate import SearchOver
from textattack_hydra.victims.victim import Victim

BUILT_IN = "textattack.attack_recipes."
# Refused by name, because building one may download gigabytes first.
UNSUITABLE = {
    "a2t": "needs the model's gradients",
    "hotflip": "needs the model's gradients",
    "morpheus": "needs a model that generates text",
    "seq2sick": "needs a model that generates text",
    "input-reduction": "aims to keep the label, not to flip it",
    "bad-characters": "has no default goal or perturbation",
}
TRIAL_TEXT = "The good film that we saw in the old town last night was long, and all of us liked it a lot."


class ShippedRecipe:
    """Attacks one example at a time: the recipe keeps caches and draws from the global generators."""

    def __init__(self, name: str, victim: Victim) -> None:
        if name in UNSUITABLE:
            raise SetupError(f"The recipe {name} {UNSUITABLE[name]}, so it cannot be compared. Leave it out.")
        paths = {key: path for key, path in ATTACK_RECIPE_NAMES.items() if path.startswith(BUILT_IN)}
        if name not in paths:
            usable = ", ".join(sorted(paths.keys() - UNSUITABLE.keys()))
            raise SetupError(f"TextAttack has no recipe {name!r}. Choose from: {usable}.")
        try:
            with _seeded_globally(0):
                self.recipe = getattr(attack_recipes, paths[name].removeprefix(BUILT_IN)).build(victim)
                # Taggers and encoders load at first use, which would otherwise fail row after row.
                trial = AttackedText(TRIAL_TEXT)
                self.recipe.get_transformations(trial, original_text=trial, indices_to_modify=[1, 2])
        except Exception as error:  # TextAttack's downloader raises plain Exception
            raise SetupError(
                f"TextAttack's recipe {name} could not load a resource. Install it, or leave the recipe out. "
                f"{type(error).__name__}: {error}"
            ) from error
        self.recipe.pre_transformation_constraints.append(_LastFieldOnly())

    def attack(
        self, goal: ScoreBasedGoal, example: AttackedText, label: Label | None, rate: float, seed: int | None
    ) -> GoalResult:
        if not isinstance(goal, ScoreBasedGoal):
            raise SetupError("TextAttack's recipes need scores. From labels alone, use gade or texthacker.")
        initial, _ = goal.init_attack_example(example, label)
        if initial.goal_status == Status.SKIPPED:
            return initial
        referee = _Referee(goal, example, rate)
        search = self.recipe.search_method
        search.goal_function, search.get_goal_results = goal, referee.get_goal_results
        answer, reason = example, "no substitutes"
        try:
            if self.recipe.get_indices_to_order(example)[0]:
                with _seeded_globally(example_random(seed, example, "search").getrandbits(32)):
                    answer, reason = search.perform_search(initial).attacked_text, "converged"
        except SearchOver as over:
            reason = str(over)
        finally:
            self.recipe.clear_cache()
        goal.check_answers()
        return referee.conclude(answer, reason)


class _LastFieldOnly(PreTransformationConstraint):
    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        words = current_text.num_words
        return set(range(words - len(current_text.words_per_input[-1]), words))


class _Flip(NamedTuple):
    fields: tuple[str, ...]
    edits: list[Edit]
    verdict: Verdict


class _Referee:
    """Passes one example's queries to the goal, and notes the flips among them."""

    def __init__(self, goal: ScoreBasedGoal, example: AttackedText, rate: float) -> None:
        self.goal, self.example, self.fields = goal, example, fields_of(example)
        self.cap = edit_cap(len(find_words(self.fields[-1])), rate)
        self.flips: dict[tuple[str, ...], _Flip] = {}
        self.smallest: _Flip | None = None
        self.progress: list[list[int]] = []

    def get_goal_results(self, texts: Sequence[AttackedText]) -> tuple[list[GoalResult], bool]:
        """Lets SearchOver through: some of TextAttack's searches crash on a list that is cut short."""
        self.goal.gate.check_time()
        verdicts = self.goal.judge([text.tokenizer_input for text in texts], [0] * len(texts))
        results = []
        for text, verdict in zip(texts, verdicts, strict=True):
            results.append(result := self.goal.result(text, verdict))
            if verdict.outcome.success:
                result.score = self._stock_score(result)
                self._note(text, verdict)
        return results, False

    def conclude(self, answer: AttackedText, reason: str) -> GoalResult:
        """The recipe's answer if it is within the cap, or else the smallest flip that it asked about."""
        own = self.flips.get(fields_of(answer))
        flip = own if own and len(own.edits) <= self.cap else self.smallest
        if flip and len(flip.edits) <= self.cap:
            text = AttackedText(OrderedDict(zip(self.example.column_labels, flip.fields, strict=True)))
            result = self.goal.result(text, flip.verdict)
            result.edits, result.stop_reason, result.proven_minimal = flip.edits, reason, len(flip.edits) == 1
        else:
            result = self.goal.failure(reason, flip is not None)
        result.field, result.progress = len(self.fields) - 1, self.progress
        return result

    def _stock_score(self, result: GoalResult) -> float:
        """TextAttack's goals go on ranking the flips, where f1 is 1 for them all."""
        if self.goal.target_class is None:
            return float(1 - result.raw_output[self.goal.true_class])
        return float(result.raw_output[self.goal.target_class])

    def _note(self, text: AttackedText, verdict: Verdict) -> None:
        fields = fields_of(text)
        is_probe = "last_transformation" not in text.attack_attrs
        if is_probe or fields in self.flips or fields[:-1] != self.fields[:-1]:
            return
        flip = self.flips[fields] = _Flip(fields, word_diff(self.fields[-1], fields[-1]), verdict)
        if not self.smallest or len(flip.edits) < len(self.smallest.edits):
            self.smallest = flip
            if len(flip.edits) <= self.cap:
                self.progress.append([verdict.queries, len(flip.edits)])


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            random.seed(seed)
            np.random.seed(seed)
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
