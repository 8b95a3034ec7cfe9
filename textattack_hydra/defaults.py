"""Defaults that the recipes and the commands share."""

from textattack_hydra.errors import SetupError

OFF, LOCAL = "off", "local"  # validators
QUERY_BUDGET = 6000
MAX_MODIFICATION_RATE = 0.25
DEFAULT_BATCH_SIZE = 32
FEW_SUBSTITUTES = 0.1  # below this share of a text's words, a failed attack says little
# On which things are tried before a run, so that they load.
TRIAL_TEXT = "The good film that we saw in the old town last night was long, and all of us liked it a lot."


def check_rate(rate: float) -> None:
    if not 0 < rate <= 1:
        raise SetupError(f"The modification rate is a share in (0, 1], not {rate}.")
