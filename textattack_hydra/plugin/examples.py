"""An example's fields, and its own random generator."""

from random import Random

import torch
from textattack.shared import AttackedText

from textattack_hydra.substitutes.source import fields_of

TEXTATTACK_DEFAULT_SEED = 765


def example_random(seed: int | None, example: AttackedText, purpose: str) -> Random:
    """Depends on the seed and the text alone, so order, resuming and workers change nothing."""
    if seed is None:
        # TextAttack's --random-seed shows only in the global generators. Unseeded, torch's has over 32 bits.
        seed = torch.initial_seed() if torch.initial_seed() < 2**32 else TEXTATTACK_DEFAULT_SEED
    return Random(ascii((seed, purpose, fields_of(example))))
