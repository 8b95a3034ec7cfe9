"""Between TextAttack's `AttackedText` and the engine's examples and edits."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from textattack.shared import AttackedText

from textattack_hydra.attack.example import Example
from textattack_hydra.edits import Spans
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.attacked_texts import edited_text, fields_of

TEXTATTACK_DEFAULT_SEED = 765


def chosen_seed(seed: int | None) -> int:
    """TextAttack's --random-seed shows only in the global generators. Unseeded, torch's has over 32 bits."""
    if seed is None:
        return int(torch.initial_seed() if torch.initial_seed() < 2**32 else TEXTATTACK_DEFAULT_SEED)
    return seed


def attacked_text(names: Sequence[str], texts: Iterable[str], **attributes: Any) -> AttackedText:
    return AttackedText(OrderedDict(zip(names, texts, strict=True)), attributes)


class Variants:
    """The edited forms of one AttackedText, as TextAttack's constraints and loggers expect them."""

    def __init__(self, original: AttackedText, label: int | str | None, field: int | str, swap: Any) -> None:
        names = original.column_labels
        try:
            number = names.index(field) if isinstance(field, str) else range(len(names))[field]
        except ValueError, IndexError:
            raise SetupError(f"There is no field {field!r} to edit among {list(names)}.") from None
        self.original, self.example, self._swap = original, Example(fields_of(original), label, number), swap

    def text(self, spans: Spans) -> AttackedText:
        text = edited_text(self.original, self.example.field, spans)
        text.attack_attrs["last_transformation"] = self._swap
        return text
