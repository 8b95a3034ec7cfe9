"""A built-in TextAttack recipe as it ships, with its queries counted by our gate."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np
from textattack import attack_recipes
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.constraints import PreTransformationConstraint
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.attack.referee import Referee
from textattack_hydra.errors import SetupError
from textattack_hydra.generators import Generators
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.plugin.texts import attacked_text
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.attacked_texts import fields_of
from textattack_hydra.substitutes.word_diff import word_diff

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
# The names that TextAttack's recipes know a pair's fields by.
FIELD_NAMES = {1: ["text"], 2: ["premise", "hypothesis"]}
TRIAL_TEXT = "The good film that we saw in the old town last night was long, and all of us liked it a lot."


class ShippedRecipe:
    """A `Search`, for one example at a time: the recipe keeps caches and draws from the global generators."""

    def __init__(self, name: str, victim: Any) -> None:
        if name in UNSUITABLE:
            raise SetupError(f"The recipe {name} {UNSUITABLE[name]}, so it cannot be compared. Leave it out.")
        paths = {key: path for key, path in ATTACK_RECIPE_NAMES.items() if path.startswith(BUILT_IN)}
        if name not in paths:
            usable = ", ".join(sorted(paths.keys() - UNSUITABLE.keys()))
            raise SetupError(f"TextAttack has no recipe {name!r}. Choose from: {usable}.")
        try:
            with Generators(0).swapped():
                recipe = getattr(attack_recipes, paths[name].removeprefix(BUILT_IN))
                self.recipe = recipe.build(_Wrapper(victim))
                # Taggers and encoders load at first use, which would otherwise fail row after row.
                trial = AttackedText(TRIAL_TEXT)
                self.recipe.get_transformations(trial, original_text=trial, indices_to_modify=[1, 2])
        except Exception as error:  # TextAttack's downloader raises plain Exception
            raise SetupError(
                f"TextAttack's recipe {name} could not load a resource. Install it, or leave the recipe out. "
                f"{type(error).__name__}: {error}"
            ) from error
        self.recipe.pre_transformation_constraints.append(_LastFieldOnly())

    def __call__(self, referee: Referee, rng: Random) -> SearchResult:
        example, seed, search = referee.example, rng.getrandbits(32), self.recipe.search_method
        original = attacked_text(FIELD_NAMES[len(example.texts)], example.texts)
        if not self.recipe.get_indices_to_order(original)[0]:
            return SearchResult(Stop.NO_SUBSTITUTES)
        search.get_goal_results = partial(_results, referee)
        try:
            with Generators(seed).swapped():
                np.random.seed(seed)
                answer = search.perform_search(GoalResult(original, referee.original, referee, None))
        finally:
            self.recipe.clear_cache()
        return SearchResult(Stop.CONVERGED, word_diff(example.text, fields_of(answer.attacked_text)[-1]))


class _Wrapper(ModelWrapper):
    """What a recipe is built on. Its questions go to the referee, and never through this."""

    def __init__(self, victim: Any) -> None:
        self.model = getattr(victim, "model", victim)

    def __call__(self, text_input_list: list[str], **_: Any) -> Any:
        raise SetupError("This recipe asks the model without its goal function, so it cannot be compared.")


class _LastFieldOnly(PreTransformationConstraint):
    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        words = current_text.num_words
        return set(range(words - len(current_text.words_per_input[-1]), words))


def _results(referee: Referee, texts: Sequence[AttackedText]) -> tuple[list[GoalResult], bool]:
    """Lets SearchOver through: some of TextAttack's searches crash on a list that is cut short."""
    referee.gate.check_time()
    example, criterion, results = referee.example, referee.criterion, []
    trials = referee.judge([text.tokenizer_input for text in texts], [0] * len(texts))
    for text, trial in zip(texts, trials, strict=True):
        *context, edited = fields_of(text)
        is_edit = "last_transformation" in text.attack_attrs and tuple(context) == example.texts[:-1]
        if is_edit and (trial.outcome.success or referee.is_nearer(trial.outcome)):  # a probe is no edit
            trial = trial._replace(outcome=referee.note(word_diff(example.text, edited), trial))
        results.append(result := GoalResult(text, trial, referee, None))
        if trial.outcome.success:
            # TextAttack's goals go on ranking the flips, where f1 is 1 for them all.
            scores = trial.answer.scores or {}
            result.score = scores.get(criterion.target or "", 1 - scores.get(criterion.label, 0.0))
    return results, False
