"""TextAttack's built-in recipes, by their names."""

from typing import Any

from textattack import attack_recipes
from textattack.attack_args import ATTACK_RECIPE_NAMES

from textattack_hydra.errors import SetupError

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


class ShippedRecipe:
    """`recipe` is the Attack, built on the victim."""

    def __init__(self, name: str, victim: Any) -> None:
        if name in UNSUITABLE:
            raise SetupError(f"The recipe {name} {UNSUITABLE[name]}, so it cannot be compared. Leave it out.")
        paths = {key: path for key, path in ATTACK_RECIPE_NAMES.items() if path.startswith(BUILT_IN)}
        if name not in paths:
            usable = ", ".join(sorted(paths.keys() - UNSUITABLE.keys()))
            raise SetupError(f"TextAttack has no recipe {name!r}. Choose from: {usable}.")
        self.recipe = getattr(attack_recipes, paths[name].removeprefix(BUILT_IN)).build(victim)
