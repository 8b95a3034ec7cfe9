"""An example's search space: from a solution to its text, and whether the constraints allow it."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property

from textattack import Attack
from textattack.constraints import pre_transformation
from textattack.shared import AttackedText

from textattack_hydra.edits import Edit
from textattack_hydra.errors import SetupError
from textattack_hydra.evolution.solutions import Solution, assign, changed_positions
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.source import fields_of, word_indices
from textattack_hydra.substitutes.words import Slot, apply_edits, find_words
from textattack_hydra.victims.inputs import Input
from textattack_hydra.victims.victim import Victim

# These only say which of the original's words may change, so one look at the original settles them.
POSITIONAL = (
    pre_transformation.InputColumnModification,
    pre_transformation.MaxWordIndexModification,
    pre_transformation.MinWordLength,
    pre_transformation.RepeatModification,
    pre_transformation.StopwordModification,
)


class Candidates:
    """Every candidate is rebuilt from the original in one step."""

    def __init__(self, attack: Attack, example: AttackedText, field: int | str, victim: Victim) -> None:
        self.example, self.fields = example, fields_of(example)
        self.field = _field_number(example.column_labels, field)
        self.text = self.fields[self.field]
        self.words = len(find_words(self.text))
        self._source = load_substitutes(attack.transformation)
        self._constraints = attack.constraints
        before = attack.pre_transformation_constraints
        self._limits = [constraint for constraint in before if type(constraint) not in POSITIONAL]

        reach = victim.reach(self.fields, self.field)
        self.slots: list[Slot] = [slot for slot in self._source.slots(self.text) if slot.start < reach]
        if before or self._constraints:
            allowed = self._source(example, before, return_indices=True)
            indices = word_indices(example, self.field, self.slots)
            self.slots = [slot for slot, index in zip(self.slots, indices, strict=True) if index in allowed]

    @cached_property
    def word_indices(self) -> list[int | None]:
        """Where each position is among TextAttack's words."""
        return word_indices(self.example, self.field, self.slots)

    def edited(self, solution: Solution) -> str:
        pairs = zip(self.slots, solution, strict=True)
        return apply_edits(self.text, [(s.start, s.end, s.substitutes[c - 1]) for s, c in pairs if c])

    def victim_input(self, solution: Solution) -> Input:
        return self.edited(solution) if len(self.fields) == 1 else self._fields(solution)

    def edits(self, solution: Solution) -> list[Edit]:
        return [
            Edit(start=slot.start, end=slot.end, original=slot.word, substitute=slot.substitutes[choice - 1])
            for slot, choice in zip(self.slots, solution, strict=True)
            if choice
        ]

    def attacked_text(self, solution: Solution) -> AttackedText:
        modified = {self.word_indices[position] for position in changed_positions(solution)} - {None}
        attributes = {
            "modified_indices": modified,
            "newly_modified_indices": set(modified),
            "previous_attacked_text": self.example,
            "last_transformation": self._source,
        }
        if "label_names" in self.example.attack_attrs:
            attributes["label_names"] = self.example.attack_attrs["label_names"]
        fields = OrderedDict(zip(self.example.column_labels, self._fields(solution), strict=True))
        return AttackedText(fields, attributes)

    def allows(self, solution: Solution) -> bool:
        """Whether each of the edits would pass the constraints if it were made last.

        Windowed constraints look at one new edit only, and limits on the count at the text before it.
        """
        if not (self._constraints or self._limits):
            return True
        candidate = self.attacked_text(solution)
        for position in changed_positions(solution):
            index = self.word_indices[position]
            previous = self.attacked_text(assign(solution, position, 0))
            if not all(index in limit(previous, self._source) for limit in self._limits):
                return False
            candidate.attack_attrs.update(newly_modified_indices={index}, previous_attacked_text=previous)
            for constraint in self._constraints:
                reference = self.example if constraint.compare_against_original else previous
                if not constraint.call_many([candidate], reference):
                    return False
        return True

    def _fields(self, solution: Solution) -> tuple[str, ...]:
        return (*self.fields[: self.field], self.edited(solution), *self.fields[self.field + 1 :])


def _field_number(names: Sequence[str], field: int | str) -> int:
    try:
        return names.index(field) if isinstance(field, str) else range(len(names))[field]
    except (ValueError, IndexError):
        raise SetupError(f"There is no field {field!r} to edit among {list(names)}.") from None
