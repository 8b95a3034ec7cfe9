"""TextAttack's results, with the search's findings on them as plain data."""

import html

import numpy as np
from textattack import attack_results
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.shared import AttackedText, utils

from textattack_hydra.attack.engine import Finding
from textattack_hydra.attack.referee import Referee, Trial
from textattack_hydra.edits import Doubtful, Edit, FrontMember
from textattack_hydra.plugin.texts import attacked_text
from textattack_hydra.substitutes.attacked_texts import fields_of
from textattack_hydra.substitutes.words import apply_edits


class GoalResult(ClassificationGoalFunctionResult):
    """The victim's answer to one text. On a search's last result, the findings are filled in."""

    def __init__(self, text: AttackedText, trial: Trial, referee: Referee, truth: int | str | None) -> None:
        criterion = referee.criterion
        answer = trial.answer if criterion.is_answer(trial.answer) else trial.answer._replace(label=None)
        answered = [*(criterion.original.scores or ()), criterion.original.label, answer.label]
        names = referee.gate.victim.classes.including(filter(None, answered))
        label = names.names.index(names.required(answer.label, "The answer")) if answer.label else -1
        scores = answer.scores or {answer.label or "": 1.0}
        vector = np.array([scores.get(name, 0.0) for name in names.in_order(max(2, len(names.names)))])
        status = Status.SUCCEEDED if trial.outcome.success else Status.SEARCHING
        super().__init__(text, vector, label, status, trial.outcome.f1, referee.gate.queries, truth)
        self.has_scores, self.class_name = answer.scores is not None, answer.label or "no class"
        self.field, self.stop_reason, self.proven_minimal = -1, "", False
        self.edits: list[Edit] = []
        self.pareto_front: list[FrontMember] = []
        self.doubtful: list[Doubtful] = []
        self.validity: float | None = None

    def showing(self, finding: Finding, field: int) -> GoalResult:
        self.field, self.stop_reason, self.proven_minimal = field, finding.stop.value, finding.proven_minimal
        self.edits, self.pareto_front = finding.edits, finding.front
        self.doubtful, self.validity = finding.doubtful, finding.validity
        return self

    def get_text_color_input(self) -> str:
        return str(utils.color_from_output(utils.process_label_name(self.class_name), self.output))

    get_text_color_perturbed = get_text_color_input

    def get_colored_output(self, color_method: str | None = None) -> str:
        name = utils.process_label_name(self.class_name)
        shown = f"{name} ({self.raw_output[self.output]:.0%})" if self.has_scores else name
        return str(utils.color_text(shown, color=self.get_text_color_input(), method=color_method))


class _Findings(attack_results.AttackResult):
    """Colours the edits by their offsets: TextAttack's way raises on a text without letters."""

    def __init__(self, *results: GoalResult) -> None:
        super().__init__(*results)
        last = results[-1]
        self.edits, self.pareto_front = last.edits, last.pareto_front
        self.doubtful, self.validity = last.doubtful, last.validity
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
        shown = attacked_text(example.column_labels, texts)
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
    if not isinstance(result.original_result, GoalResult):  # the goal is one of TextAttack's
        return result
    if isinstance(result, attack_results.SkippedAttackResult):
        return SkippedAttackResult(result.original_result)
    succeeded = isinstance(result, attack_results.SuccessfulAttackResult)
    kind = SuccessfulAttackResult if succeeded else FailedAttackResult
    return kind(result.original_result, result.perturbed_result)
