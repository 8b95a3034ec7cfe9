"""The validator as a TextAttack constraint, for any attack."""

from textattack.constraints import Constraint
from textattack.shared import AttackedText

from textattack_hydra.validator.cases import PASS_MARK
from textattack_hydra.validator.pairs import validity


class Validity(Constraint):
    """Lets through the texts that a reader is likely to take for the original in other words."""

    def __init__(self, threshold: float = PASS_MARK, device: str = "cpu") -> None:
        super().__init__(compare_against_original=True)
        self.threshold, self.device = threshold, device

    def _check_constraint_many(
        self, transformed_texts: list[AttackedText], reference_text: AttackedText
    ) -> list[AttackedText]:
        edited = [text.tokenizer_input for text in transformed_texts]
        chances = validity([reference_text.tokenizer_input] * len(edited), edited, self.device)
        return [
            text for text, chance in zip(transformed_texts, chances, strict=True) if chance >= self.threshold
        ]

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return bool(self._check_constraint_many([transformed_text], reference_text))

    def extra_repr_keys(self) -> list[str]:
        return ["threshold", "device"]
