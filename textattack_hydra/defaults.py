"""Defaults that the recipes and the commands share."""

QUERY_BUDGET = 6000
MAX_MODIFICATION_RATE = 0.25
DEFAULT_BATCH_SIZE = 32
FEW_SUBSTITUTES = 0.1  # below this share of a text's words, a failed attack says little
