"""The plugin's names on TextAttack's command line."""

import sys
from argparse import ArgumentParser, Namespace

from textattack import attack_args, augment_args, training_args
from textattack.commands import augment_command
from textattack.transformations import WordSwap

import textattack_hydra
from textattack_hydra.catalogue import ATTACKS
from textattack_hydra.errors import HydraError
from textattack_hydra.substitutes.source import SubstituteSource

RECIPES = {name: entry.recipe for name, entry in ATTACKS.items() if entry.recipe}
SEARCH_METHODS = {name: entry.search_method for name, entry in ATTACKS.items() if entry.search_method}
AUGMENTERS = {"hydratext": "plugin.augmenter.HydraTextAugmenter"}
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
        (augment_args.AUGMENTATION_RECIPE_NAMES, AUGMENTERS),
    ]:
        table.update({name: f"textattack_hydra.{export}" for name, export in exports.items()})
    # TextAttack evaluates those strings in these modules. The exports load only then.
    for module in (attack_args, training_args, augment_command):
        module.textattack_hydra = textattack_hydra
    WordSwap.register(SubstituteSource)
    _admit_recipe_parameters()
    _keep_augmented_files_whole()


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


def _keep_augmented_files_whole() -> None:
    """TextAttack's own reading and writing turns each / into a quote, and loses text that has quotes."""
    run_as_shipped = augment_command.AugmentCommand.run

    def run_command(command: augment_command.AugmentCommand, args: Namespace) -> None:
        from textattack_hydra.commands.augment import augment_file  # and with it, the augmenter

        if args.recipe not in AUGMENTERS or args.interactive:
            run_as_shipped(command, args)
            return
        try:
            print(augment_file(augment_args.AugmenterArgs(**vars(args))))
        except HydraError as error:
            sys.exit(f"textattack augment: {error}")

    augment_command.AugmentCommand.run = run_command
