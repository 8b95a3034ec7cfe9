"""Which costly metrics to add, apart from their code so that `--help` stays quick."""

from collections.abc import Sequence
from dataclasses import dataclass

from textattack_hydra.errors import SetupError
from textattack_hydra.options import option

QUALITY_METRICS = ("similarity", "perplexity", "grammar", "validity")
TABLE_BUDGETS = (50, 200, 1000)  # at which a table gives each attack's success


@dataclass(frozen=True, kw_only=True)
class MetricOptions:
    metrics: Sequence[str] = option((), f"costly metrics to add: any of {', '.join(QUALITY_METRICS)}")
    judge: str | None = option(None, "encoder that judges similarity; never the search's own")
    grammar: str = option("harper", "harper, languagetool, or the URL of a LanguageTool server")
    language_model: str = option("openai-community/gpt2", "model that gives the perplexity")

    def __post_init__(self) -> None:
        if unknown := [metric for metric in self.metrics if metric not in QUALITY_METRICS]:
            raise SetupError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(QUALITY_METRICS)}.")
