"""TextAttack's results, with the search's findings on them as plain data."""

import html
from collections import OrderedDict

import numpy as np
from textattack import attack_results
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.shared import AttackedText, utils

from textattack_hydra.edits import Edit, FrontMember
from textattack_hydra.substitutes.source import fields_of
from textattack_hydra.substitutes.words import apply_edits
from textattack_hydra.victims.answers import Answer, Classes


class GoalResult(ClassificationGoalFunctionResult):
    """The victim's answer to one text. On a search's last result, the findings are filled in."""

    def __init__(
        self,
        text: AttackedText,
        answer: Answer,
        classes: Classes,
        status: int,
        score: float,
        queries: int,
        ground_truth: int | str,
    ) -> None:
        self.has_scores = answer.probabilities is not None
        self.class_name = "no class" if answer.label is None else classes.name(answer.label)
        label = -1 if answer.label is None else answer.label
        one_hot = np.arange(max(len(classes.names), label + 1, 2)) == label
        vector = np.array(answer.probabilities if self.has_scores else one_hot, dtype=float)
        super().__init__(text, vector, label, status, score, queries, ground_truth)
        self.field = -1
        self.edits: list[Edit] = []
        self.pareto_front: list[FrontMember] = []
        self.progress: list[list[int]] = []
        self.stop_reason = ""
        self.proven_minimal = False

    @property
    def _processed_output(self) -> tuple[str, str]:
        name = utils.process_label_name(self.class_name)
        return name, utils.color_from_output(name, self.output)

    def get_colored_output(self, color_method: str | None = None) -> str:
        name, color = self._processed_output
        shown = f"{name} ({self.raw_output[self.output]:.0%})" if self.has_scores else name
        return str(utils.color_text(shown, color=color, method=color_method))


class _Findings(attack_results.AttackResult):
    """Colours the edits by their offsets: TextAttack's way raises on a text without letters."""

    def __init__(self, *results: GoalResult) -> None:
        super().__init__(*results)
        last = results[-1]
        self.edits, self.pareto_front = last.edits, last.pareto_front
        self.stop_reason, self.proven_minimal = last.stop_reason, last.proven_minimal

    def diff_color(self, color_method: str | None = None) -> tuple[str, str]:
        before = [edit["original"] for edit in self.edits]
        after = [edit["substitute"] for edit in self.edits]
        return (
            self._coloured(before, self.original_result.get_text_color_input(), color_method),
            self._coloured(after, self.perturbed_result.get_text_color_perturbed(), color_method),
        )

    def _coloured(self, words: list[str], color: str, method: str | None) -> str:
        escape = html.escape if method == "html" else str
        example = self.original_result.attacked_text
        text = fields_of(example)[self.perturbed_result.field]
        spans = [
            (len(escape(text[: edit["start"]])), len(escape(text[: edit["end"]])), escape(word))
            for edit, word in zip(self.edits, words, strict=True)
        ]
        texts = [escape(field) for field in fields_of(example)]
        texts[self.perturbed_result.field] = apply_edits(
            escape(text), [(start, end, utils.color_text(word, color, method)) for start, end, word in spans]
        )
        shown = AttackedText(OrderedDict(zip(example.column_labels, texts, strict=True)))
        return str(shown.printable_text(key_color=("bold", "underline"), key_color_method=method))


# TextAttack's loggers print these class names.
class SuccessfulAttackResult(_Findings, attack_results.SuccessfulAttackResult):
    pass


class SkippedAttackResult(_Findings, attack_results.SkippedAttackResult):
    pass


class FailedAttackResult(_Findings, attack_results.FailedAttackResult):
    def goal_function_result_str(self, color_method: str | None = None) -> str:
        return f"{super().goal_function_result_str(color_method)} ({self.stop_reason})"


def with_findings(result: attack_results.AttackResult) -> attack_results.AttackResult:
    if isinstance(result, attack_results.SkippedAttackResult):
        return SkippedAttackResult(result.original_result)
    succeeded = isinstance(result, attack_results.SuccessfulAttackResult)
    kind = SuccessfulAttackResult if succeeded else FailedAttackResult
    return kind(result.original_result, result.perturbed_result)
