"""A recipe to copy and change: your own substitutes, a TextAttack constraint and a smaller budget.

textattack attack --attack-from-file recipes/hydratext_custom.py ...
"""

from textattack import Attack
from textattack.constraints.overlap import MaxWordsPerturbed
from textattack.models.wrappers import ModelWrapper

from textattack_hydra import HydraText

SUBSTITUTES = {
    "film": ["movie", "picture"],
    "good": ["fine", "decent"],
    "odd": ["strange", "weird", "peculiar"],
    "thin": ["slight", "lean", "slender"],
}


def attack(model_wrapper: ModelWrapper) -> Attack:
    return HydraText.build(
        model_wrapper,
        substitutes=SUBSTITUTES,
        constraints=[MaxWordsPerturbed(max_num_words=2)],
        query_budget=500,
    )
