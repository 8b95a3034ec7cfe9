"""Loading a helper model from the Hugging Face Hub."""

from typing import Any

import transformers

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.inference import check_device


def load_pretrained(kind: Any, name: str, device: str, purpose: str) -> tuple[Any, Any]:
    """The model, as one of transformers' Auto classes, and its tokenizer."""
    place = check_device(device)
    try:
        return kind.from_pretrained(name).to(place).eval(), transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The model {name} could not be loaded for {purpose}. Run `hf download {name}` with a network. "
            f"({error})"
        ) from error
