"""What the attack on one row showed of the victim, as plain data."""

import msgspec


class Change(msgspec.Struct, frozen=True, array_like=True):
    """An edit, and what was expected of it before the victim was asked."""

    position: int
    mean: float
    spread: float
    taken: list[str] = []  # words
    given: list[str] = []
    traits: list[float] = []  # none for a step of a push


class Trials(msgspec.Struct, frozen=True, kw_only=True):
    """The answers to one kind of edit, in units of the text's own typical effect."""

    aim: dict[str, float]  # 1 for the class to gain, and -1 shared among those to lose
    changes: list[Change]
    asked: list[list[int]]  # each answer's changes
    shifts: list[float]  # from the original's margin
    variances: list[float]
    offset_variance: float
    # With scores: the traits of the text, and the logarithm of that unit.
    text_traits: list[float] = []
    log_unit: float = 0.0


class Lesson(msgspec.Struct, frozen=True):
    words: list[str]  # of the text
    classes: dict[str, float]  # how far it is of each
    trials: dict[str, Trials] = {}  # by kind of edit
