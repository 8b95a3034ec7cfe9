"""TextAttack's built-in recipes, by their names."""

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


def shipped_recipe(name: str) -> type[attack_recipes.AttackRecipe]:
    if name in UNSUITABLE:
        raise SetupError(f"The recipe {name} {UNSUITABLE[name]}, so it cannot be compared. Leave it out.")
    paths = {key: path for key, path in ATTACK_RECIPE_NAMES.items() if path.startswith(BUILT_IN)}
    if name not in paths:
        usable = ", ".join(sorted(paths.keys() - UNSUITABLE.keys()))
        raise SetupError(f"TextAttack has no recipe {name!r}. Choose from: {usable}.")
    recipe: type[attack_recipes.AttackRecipe] = getattr(attack_recipes, paths[name].removeprefix(BUILT_IN))
    return recipe
