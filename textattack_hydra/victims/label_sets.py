"""Sets of labels: what a multi-label model says of a text, and the one string that stands for a set."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from textattack_hydra.errors import VictimError
from textattack_hydra.messages import few
from textattack_hydra.victims.classes import NONE, Classes

LABEL_SEPARATOR = " | "
DEFAULT_THRESHOLD = 0.5
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


@dataclass(frozen=True)
class LabelSet:
    """A multi-label model's reply. The labels that it states count before its scores do."""

    stated: Sequence[str] | None = None
    scores: Mapping[str, float] | Sequence[float] | None = None  # by name, or in the model's order
    marks: Sequence[bool] | None = None  # in place of `stated`: whether each applies, in the scores' order

    @property
    def names(self) -> list[str]:
        return [*(self.scores if isinstance(self.scores, Mapping) else ()), *sorted(self.stated or ())]

    def read(self, classes: Classes) -> tuple[str, dict[str, float] | None]:
        """The set as one string, and a probability for each label."""
        scores = self._probabilities(classes)
        if self.marks is not None:
            given = list(compress(scores or (), self.marks))
        elif self.stated is None:
            given = [name for name, score in (scores or {}).items() if score >= DEFAULT_THRESHOLD]
        else:
            given = [classes.answered(name) for name in self.stated]
        if scores and not scores.keys() >= set(given):
            raise VictimError("The model gave a label that has no score.", advice="Use --classes.")
        return joined(given, scores or classes.names), scores

    def _probabilities(self, classes: Classes) -> dict[str, float] | None:
        if self.scores is None:
            return None
        if isinstance(self.scores, Mapping):
            scores = {classes.answered(name): score for name, score in self.scores.items()}
        else:
            scores = dict(zip(classes.in_order(len(self.scores)), self.scores, strict=True))
        if len(scores) < 2 or (classes.complete and scores.keys() != set(classes.names)):
            raise VictimError(
                "Expected a score, or a 0 or 1, for every label.",
                f"The model gave {len(self.scores)}: {few(self.scores)}.",
                "Check --classes. A model may also return only the names of the labels that apply.",
            )
        # Logits that happen to lie between 0 and 1 could not be told from probabilities.
        if odd := [f"{score:g}" for score in scores.values() if not 0 <= score <= 1]:
            raise VictimError(
                "A multi-label model's scores must be probabilities.",
                f"The model gave {few(odd)}.",
                "Apply a sigmoid to logits, and give class numbers as a set or as strings.",
            )
        return {name: float(scores[name]) for name in (classes.names if classes.complete else scores)}


def joined(labels: Collection[str], order: Iterable[str] = ()) -> str:
    """In the model's order, so that equal sets are equal strings."""
    return (
        LABEL_SEPARATOR.join(name for name in dict.fromkeys([*order, *sorted(labels)]) if name in labels)
        or NONE
    )


def members(label_set: str | None) -> list[str]:
    return [] if label_set in (None, NONE) else str(label_set).split(LABEL_SEPARATOR)


def listed_names(text: str, classes: Classes) -> list[str]:
    """The names in a list as people save it: `a|b`, `a;b`, `a, b`, or as JSON, Python or NumPy prints it."""
    text = text.strip()
    if classes.find(text) is not None:  # a class's name may hold a comma
        return [text]
    if text.casefold() in (NONE, "none", "set()"):
        return []
    separators = "|;,\n"
    if text[:1] + text[-1:] in ("[]", "()", "{}"):
        if quoted := _QUOTED.findall(text):
            return [name for item in quoted if (name := _unquoted(item))]
        text = text[1:-1]
    if re.fullmatch(r"[\d.\s]+", text):
        return text.split()
    separator = next((each for each in separators if each in text), "|")
    return [name.strip() for name in text.split(separator) if name.strip()]


def _unquoted(item: str) -> str:
    try:
        return str(ast.literal_eval(item.replace("\\/", "/"))).strip()  # JSON may escape a slash
    except SyntaxError, ValueError:
        return item[1:-1]
