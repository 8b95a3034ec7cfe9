"""The HydraText recipes."""

from collections.abc import Sequence
from typing import Any, ClassVar

from textattack.attack_recipes import AttackRecipe
from textattack.attack_results import AttackResult
from textattack.constraints import Constraint, PreTransformationConstraint

from textattack_hydra.attack.criterion import Target
from textattack_hydra.defaults import MAX_MODIFICATION_RATE, QUERY_BUDGET
from textattack_hydra.edits import SYNONYMS
from textattack_hydra.errors import SetupError
from textattack_hydra.networks.encoders import Similarity
from textattack_hydra.options import take_options
from textattack_hydra.plugin.goals import GOALS
from textattack_hydra.plugin.results import with_findings
from textattack_hydra.plugin.search import FastSearch, HydraTextSearch, SolutionSearch
from textattack_hydra.substitutes.load import load_edits
from textattack_hydra.victims.hosted.options import RemoteOptions

SEARCHES: dict[str, type[SolutionSearch]] = {"paper": HydraTextSearch, "fast": FastSearch}


class HydraText(AttackRecipe):
    """Effective and Imperceptible Adversarial Textual Attack via Multi-objectivization.

    Word substitutions are evolved towards two objectives, fooling the model and changing few words, with
    ties going to the text that is most like the original.
    """

    defaults: ClassVar[dict[str, str]] = {
        "mode": "score",
        "substitutes": "wordnet",
        "similarity": "minilm",
        "search": "paper",
    }

    @classmethod
    def build(
        cls,
        model_wrapper: Any,
        mode: str | None = None,
        target: Target = None,
        substitutes: Any = None,
        similarity: str | Similarity | None = None,
        constraints: Sequence[Constraint | PreTransformationConstraint] | None = None,
        query_budget: float = QUERY_BUDGET,
        max_modification_rate: float = MAX_MODIFICATION_RATE,
        seed: int | None = None,
        search: str | None = None,
        edits: str | Sequence[str] = SYNONYMS,
        time_limit: float | None = None,
        **options: Any,
    ) -> HydraText:
        """Settings left as None take the recipe's `defaults`. See docs/recipes.md for each one."""
        goal = _choose(GOALS, mode or cls.defaults["mode"], "mode")
        method = _choose(SEARCHES, search or cls.defaults["search"], "search")
        of_model = take_options(RemoteOptions, options)
        return cls(
            goal(model_wrapper, target, seed, query_budget, time_limit=time_limit, **of_model),
            list(constraints or []),
            load_edits(edits, cls.defaults["substitutes"] if substitutes is None else substitutes),
            method(similarity or cls.defaults["similarity"], max_modification_rate, seed, **options),
        )

    def attack(self, example: Any, ground_truth_output: int | str) -> AttackResult:
        # TextAttack connects an attack's parts only in its constructor, and one may have been replaced since.
        constraints = [*self.constraints, *self.pre_transformation_constraints]
        sizes = self.transformation_cache_size, self.constraint_cache_size
        super().__init__(self.goal_function, constraints, self.transformation, self.search_method, *sizes)
        self.search_method.is_constrained = bool(constraints)
        return with_findings(super().attack(example, ground_truth_output))


def _choose(choices: dict[str, Any], name: str, setting: str) -> Any:
    if name not in choices:
        raise SetupError(f"The {setting} is {' or '.join(map(repr, choices))}, not {name!r}.")
    return choices[name]


class HydraTextDecision(HydraText):
    """HydraText from labels alone."""

    defaults = HydraText.defaults | {"mode": "decision"}


class HydraTextPaper(HydraText):
    """The paper's score-based set-up: sememe substitutes and the Universal Sentence Encoder."""

    defaults = HydraText.defaults | {"substitutes": "sememe", "similarity": "use"}


class HydraTextPaperDecision(HydraText):
    """The paper's decision-based set-up: counter-fitted neighbours and the Universal Sentence Encoder."""

    defaults = HydraTextDecision.defaults | {"substitutes": "embedding", "similarity": "use"}


class HydraTextFast(HydraText):
    """The same objectives and moves, chosen by what the victim's answers have shown."""

    defaults = HydraText.defaults | {"search": "fast"}


class HydraTextFastDecision(HydraText):
    """The fast search from labels alone."""

    defaults = HydraTextFast.defaults | {"mode": "decision"}
