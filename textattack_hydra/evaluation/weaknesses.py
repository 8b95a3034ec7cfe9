"""Where an audited model is weak: its classes and its fragile words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from textattack_hydra.evaluation.metrics import accuracies
from textattack_hydra.store.records import Record


@dataclass
class FragileWord:
    word: str = ""
    rows: int = 0  # broken rows in which it was changed
    alone: int = 0  # of those, the rows with no other change
    substitutes: Counter[str] = field(default_factory=Counter)


def by_class(examples: pd.DataFrame) -> list[dict[str, Any]]:
    """Each class's accuracies and the class it is most often turned into, the weakest first."""
    classes = [
        {"name": name, "turned_into": next(iter(rows["adversarial_label"].mode()), None), **accuracies(rows)}
        for name, rows in examples[examples["status"] != "error"].groupby("label")
    ]
    return sorted(classes, key=lambda figures: figures["accuracy_under_attack"]["value"])


def fragile_words(records: Iterable[Record], limit: int) -> list[FragileWord]:
    """The words that were changed in the most broken rows, regardless of case."""
    words: dict[str, FragileWord] = defaultdict(FragileWord)
    for record in records:
        swaps = {(edit["original"].lower(), edit["substitute"].lower()) for edit in record.edits}
        for word, substitute in sorted(swaps):
            words[word].substitutes[substitute] += 1
        for word in {word for word, _ in swaps}:
            words[word].word = word
            words[word].rows += 1
            words[word].alone += len(record.edits) == 1
    return sorted(words.values(), key=lambda each: (-each.rows, -each.alone, each.word))[:limit]
