"""The engine's searches as TextAttack SearchMethods."""

import warnings
from functools import partial
from typing import Any

from textattack.search_methods import SearchMethod
from textattack.shared.validators import transformation_consists_of_word_swaps
from textattack.transformations import Transformation

from textattack_hydra.attack import algorithms
from textattack_hydra.attack.engine import attack_example
from textattack_hydra.attack.fast import Fast
from textattack_hydra.attack.problem import Algorithm
from textattack_hydra.attack.reader import open_validation
from textattack_hydra.attack.slot_search import Kind, SlotSearch
from textattack_hydra.defaults import FEW_SUBSTITUTES, MAX_MODIFICATION_RATE, OFF, check_rate
from textattack_hydra.edits import SYNONYMS, Spans, spans_of
from textattack_hydra.errors import FewSubstitutesWarning, SetupError
from textattack_hydra.evolution.hydra import GENERATIONS
from textattack_hydra.networks.encoders import CosineSimilarity, Similarity
from textattack_hydra.plugin.goals import DecisionBasedGoal, Goal, ScoreBasedGoal
from textattack_hydra.plugin.results import GoalResult
from textattack_hydra.plugin.texts import Variants, chosen_seed
from textattack_hydra.substitutes.attacked_texts import nearest_indices, shifted, word_indices
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Slot, find_words

FEW_WORDS = 5


class SolutionSearch(SearchMethod):
    """Runs an algorithm on integer vectors, under the transformation and constraints of its attack."""

    is_black_box = True
    goals: tuple[type[Goal], ...] = (ScoreBasedGoal, DecisionBasedGoal)
    algorithm: Algorithm
    is_constrained = True  # a recipe that has no constraints says so, which spares building their texts

    def __init__(
        self,
        similarity: str | Similarity = "minilm",
        max_modification_rate: float = MAX_MODIFICATION_RATE,
        seed: int | None = None,
        field: int | str = -1,
        validator: str | None = None,
    ) -> None:
        check_rate(max_modification_rate)
        self.validator, self._validation = validator or OFF, open_validation(validator or OFF)
        self.similarity = similarity if callable(similarity) else CosineSimilarity(str(similarity))
        self.max_modification_rate, self.seed, self.field = max_modification_rate, seed, field

    def check_transformation_compatibility(self, transformation: Transformation) -> bool:
        """This is the one time that TextAttack shows a search its transformation."""
        self.transformation = transformation
        return bool(transformation_consists_of_word_swaps(transformation))

    def perform_search(self, initial_result: GoalResult) -> GoalResult:
        goal, original = self.goal_function, initial_result.attacked_text
        if not isinstance(goal, self.goals):
            raise SetupError(
                f"{type(self).__name__} needs {' or '.join(kind.__name__ for kind in self.goals)} "
                f"(--goal-function score-based or decision-based), not {type(goal).__name__}."
            )
        variants = Variants(original, goal.ground_truth_output, self.field, self.transformation)
        allows = partial(self._allows, variants) if self.is_constrained else None
        parts = load_substitutes(self.transformation).parts
        kinds = [Kind(part.kind, partial(self._slots, variants, part), part.most_edits) for part in parts]
        search = SlotSearch(self.algorithm, kinds, self.similarity, allows)
        rate, seed = self.max_modification_rate, chosen_seed(self.seed)
        finding = attack_example(variants.example, goal.task, goal.gate, search, rate, seed, self._validation)
        goal.check_answers()
        # A failure carries the original text, so that it cannot be taken for an adversarial example.
        text = variants.text(spans_of(finding.edits)) if finding.edits else original
        return goal.result(text, finding.trial).showing(finding, variants.example.field)

    def _slots(self, variants: Variants, source: SubstituteSource, text: str) -> list[Slot]:
        slots = source.slots(text)
        if self.is_constrained:
            allowed = set(self.get_indices_to_order(variants.original)[1])
            original, field = variants.original, variants.example.field
            if source.kind == SYNONYMS:
                indices = word_indices(original, field, slots)
            else:
                indices = nearest_indices(original, field, [slot.start for slot in slots])
            slots = [slot for slot, index in zip(slots, indices, strict=True) if index in allowed]
        words = len(find_words(text))
        if source.kind == SYNONYMS and words >= FEW_WORDS and len(slots) < FEW_SUBSTITUTES * words:
            warnings.warn(
                "Few words of a text have substitutes, so failing on it says little about the model. "
                "For a language other than English, give a table as `substitutes`.",
                FewSubstitutesWarning,
                stacklevel=1,
            )
        return slots

    def _allows(self, variants: Variants, spans: Spans) -> bool:
        """Whether each of the edits would pass the constraints if it were made last.

        Windowed constraints look at one new edit only, and limits on the count at the text before it.
        """
        field = variants.example.field
        for place, span in enumerate(spans):
            text, previous = variants.text(spans), variants.text(spans[:place] + spans[place + 1 :])
            start = [shifted(span[0], spans[:place])]
            (index,), new = nearest_indices(previous, field, start), nearest_indices(text, field, start)
            text.attack_attrs.update(newly_modified_indices=set(new), previous_attacked_text=previous)
            if index not in self.get_indices_to_order(previous)[1]:
                return False
            if not self.filter_transformations([text], previous, variants.original):
                return False
        return True

    def extra_repr_keys(self) -> list[str]:
        return ["similarity", "max_modification_rate", "seed", "field", "validator"]


class HydraTextSearch(SolutionSearch):
    """Algorithm 1 of the HydraText paper. From labels alone, it starts from a flip by default."""

    def __init__(
        self, *args: Any, generations: int = GENERATIONS, start: str | None = None, **options: Any
    ) -> None:
        if start not in (None, *algorithms.STARTS):
            raise SetupError(f"The start is {' or '.join(map(repr, algorithms.STARTS))}, not {start!r}.")
        super().__init__(*args, **options)
        self.generations, self.start = generations, start
        self.algorithm = partial(algorithms.paper, generations=generations, start=start)

    def extra_repr_keys(self) -> list[str]:
        return ["generations", "start", *super().extra_repr_keys()]


class FastSearch(SolutionSearch):
    """HydraText's objectives and moves, chosen by what the victim's answers have shown."""

    def __init__(self, *args: Any, effort: str = "medium", **options: Any) -> None:
        super().__init__(*args, **options)
        self.effort, self.algorithm = effort, Fast(effort)

    def extra_repr_keys(self) -> list[str]:
        return ["effort", *super().extra_repr_keys()]
