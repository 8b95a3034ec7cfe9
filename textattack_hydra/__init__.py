"""HydraText for TextAttack.

The exports load on first use, because importing TextAttack takes ten seconds.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import textattack_hydra_hook

if TYPE_CHECKING:
    from textattack_hydra.baselines.gade import GADe as GADe
    from textattack_hydra.baselines.ls import LocalSearch as LocalSearch
    from textattack_hydra.baselines.texthacker import TextHacker as TextHacker
    from textattack_hydra.evaluation.audit import audit as audit
    from textattack_hydra.evaluation.compare import compare as compare
    from textattack_hydra.evaluation.findings import report as report
    from textattack_hydra.evaluation.harden import harden as harden
    from textattack_hydra.evaluation.review import read_review as read_review
    from textattack_hydra.evaluation.review import write_review as write_review
    from textattack_hydra.evaluation.transfer import transfer as transfer
    from textattack_hydra.plugin.fast import FastSearch as FastSearch
    from textattack_hydra.plugin.goals import DecisionBasedGoal as DecisionBasedGoal
    from textattack_hydra.plugin.goals import ScoreBasedGoal as ScoreBasedGoal
    from textattack_hydra.plugin.recipe import HydraText as HydraText
    from textattack_hydra.plugin.recipe import HydraTextDecision as HydraTextDecision
    from textattack_hydra.plugin.recipe import HydraTextFast as HydraTextFast
    from textattack_hydra.plugin.recipe import HydraTextFastDecision as HydraTextFastDecision
    from textattack_hydra.plugin.recipe import HydraTextPaper as HydraTextPaper
    from textattack_hydra.plugin.recipe import HydraTextPaperDecision as HydraTextPaperDecision
    from textattack_hydra.plugin.search import HydraTextSearch as HydraTextSearch
    from textattack_hydra.substitutes.contextual import WordSwapContextual as WordSwapContextual
    from textattack_hydra.substitutes.wordnet import WordSwapLexicon as WordSwapLexicon

_MODULE_OF = {
    "GADe": "baselines.gade",
    "LocalSearch": "baselines.ls",
    "TextHacker": "baselines.texthacker",
    "audit": "evaluation.audit",
    "compare": "evaluation.compare",
    "report": "evaluation.findings",
    "harden": "evaluation.harden",
    "read_review": "evaluation.review",
    "write_review": "evaluation.review",
    "transfer": "evaluation.transfer",
    "DecisionBasedGoal": "plugin.goals",
    "ScoreBasedGoal": "plugin.goals",
    "HydraText": "plugin.recipe",
    "HydraTextDecision": "plugin.recipe",
    "HydraTextFast": "plugin.recipe",
    "HydraTextFastDecision": "plugin.recipe",
    "HydraTextPaper": "plugin.recipe",
    "HydraTextPaperDecision": "plugin.recipe",
    "FastSearch": "plugin.fast",
    "HydraTextSearch": "plugin.search",
    "WordSwapContextual": "substitutes.contextual",
    "WordSwapLexicon": "substitutes.wordnet",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


# For interpreters that did not run textattack_hydra.pth, such as a notebook started before the install.
textattack_hydra_hook.install()
