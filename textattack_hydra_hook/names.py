"""The plugin's names on TextAttack's command line."""

from argparse import ArgumentParser

from textattack import attack_args, training_args
from textattack.transformations import WordSwap

import textattack_hydra
from textattack_hydra.catalogue import ATTACKS
from textattack_hydra.substitutes.source import SubstituteSource

RECIPES = {name: entry.recipe for name, entry in ATTACKS.items() if entry.recipe}
SEARCH_METHODS = {name: entry.search_method for name, entry in ATTACKS.items() if entry.search_method}
GOAL_FUNCTIONS = {"score-based": "ScoreBasedGoal", "decision-based": "DecisionBasedGoal"}
TRANSFORMATIONS = {
    "hydratext-wordnet": "WordSwapLexicon",
    "hydratext-contextual": "WordSwapContextual",
    "hydratext-typos": "WordSwapTypos",
    "hydratext-forms": "WordSwapForms",
    "hydratext-lookalikes": "WordSwapLookalikes",
    "hydratext-padding": "WordSwapPadding",
}


def run() -> None:
    for table, exports in [
        (attack_args.ATTACK_RECIPE_NAMES, RECIPES),
        (attack_args.SEARCH_METHOD_CLASS_NAMES, SEARCH_METHODS),
        (attack_args.GOAL_FUNCTION_CLASS_NAMES, GOAL_FUNCTIONS),
        (attack_args.BLACK_BOX_TRANSFORMATION_CLASS_NAMES, TRANSFORMATIONS),
    ]:
        table.update({name: f"textattack_hydra.{export}" for name, export in exports.items()})
    # TextAttack evaluates those strings in these two modules. The exports load only then.
    attack_args.textattack_hydra = training_args.textattack_hydra = textattack_hydra
    WordSwap.register(SubstituteSource)
    _admit_recipe_parameters()


class _RecipeChoices(list[str]):
    def __contains__(self, choice: object) -> bool:
        return super().__contains__(choice) or str(choice).partition("^")[0] in RECIPES


def _admit_recipe_parameters() -> None:
    """TextAttack understands `--recipe 'name^key=value'`, but its parser's `choices` refuse it."""
    arguments = attack_args._CommandLineAttackArgs
    add_arguments = arguments._add_parser_args.__func__

    def add_arguments_and_widen_choices(cls: type, parser: ArgumentParser) -> ArgumentParser:
        parser = add_arguments(cls, parser)
        parser._option_string_actions["--recipe"].choices = _RecipeChoices(attack_args.ATTACK_RECIPE_NAMES)
        return parser

    arguments._add_parser_args = classmethod(add_arguments_and_widen_choices)
