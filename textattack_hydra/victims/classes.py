"""A model's classes, and the one rule by which a label, a target or an answer names one."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from textattack_hydra.errors import SetupError, VictimError
from textattack_hydra.messages import few

NONE = "(none)"  # the answer when no class reaches its threshold: the empty set of labels
_FAILURE = re.compile(
    r"\b(\w*error|\w*exception|quota|rate.?limit\w*|too many requests|timed?.?out|unavailable|overloaded|"
    r"unauthori[sz]ed|sorry|try again|cannot|can't|unable)\b|^(null|nan|n/a|err|failed|-1|[45]\d\d)$"
)


@lru_cache(maxsize=2**14)
def class_key(name: str) -> str:
    """The form in which names are compared: `Not spam.` is `not_spam`, and `1.0` is `1`."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
    return re.sub(r"(?<=\d)\.0+$|(?<=\w)\.$", "", plain)


def reads_as_failure(name: str) -> bool:
    """Whether an answer is more likely a message than a class. A user who has such a class can name it."""
    return bool(_FAILURE.search(class_key(name)))


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...] = ()
    complete: bool = False  # whether the model has no others
    ordered: bool = True  # whether the names are in the order of the model's outputs

    @classmethod
    def declared(cls, names: Iterable[object] | None) -> Classes:
        return cls() if names is None else cls(tuple(map(str, names)), complete=True)

    def __post_init__(self) -> None:
        if len(self._by_key) < len(self.names):
            raise SetupError(f"The class names {few(self.names)} repeat, letter case aside.")

    def find(self, label: object) -> str | None:
        """A class by its name, or else by its place, unless the names are numbers themselves."""
        key = class_key(str(label))
        if key not in self._by_key and self._has_places and key.isdecimal() and int(key) < len(self.names):
            return self.names[int(key)]
        return self._by_key.get(key)

    def required(self, label: object, role: str) -> str:
        if (name := self.find(label)) is None:
            raise SetupError(f"{role} {label!r} is not a class of the model, which has {few(self.names)}.")
        return name

    def answered(self, label: str | int) -> str:
        """The class that a model's answer names. Where they are not all known, it may be a new one."""
        name = label.strip() if isinstance(label, str) else str(int(label))
        if (known := self.find(name)) is not None:
            return known
        if self.complete:
            raise VictimError(
                "The model answered with something that is not known to be a class; --classes names them.",
                f"It was {name!r:.80}, and the classes are {few(self.names)}.",
                "Name the classes as the model numbers them, and use --label-map." * name.isdecimal(),
            )
        return name

    def in_order(self, count: int) -> tuple[str, ...]:
        """The names of a model's outputs. One without a name goes by its number."""
        return (*self.names[:count], *map(str, range(len(self.names), count)))

    def including(self, answered: Iterable[str]) -> Classes:
        """With the classes that a model has answered. Numbers below the highest are classes too."""
        new = [name for name in dict.fromkeys(answered) if self.find(name) is None]
        if self.complete or not new:
            return self
        if self.ordered and all(map(str.isdecimal, new)):
            return Classes(self.in_order(max(2, 1 + max(map(int, new)))))
        return replace(self.adding(new), ordered=False)

    def adding(self, names: Iterable[str]) -> Classes:
        spellings: dict[str, str] = {}
        for name in (*self.names, *names):
            spellings.setdefault(class_key(name), name)
        return replace(self, names=tuple(spellings.values()))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {class_key(name): name for name in self.names}

    @cached_property
    def _has_places(self) -> bool:
        return self.ordered and not all(name.lstrip("-").isdecimal() for name in self.names)
