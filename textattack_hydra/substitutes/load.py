"""From the `substitutes` setting to a source."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from textattack.transformations import Transformation

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.adapter import WordSwapAdapter
from textattack_hydra.substitutes.contextual import WordSwapContextual
from textattack_hydra.substitutes.paper import WordSwapCounterFitted, WordSwapSememe
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.table import WordSwapTable
from textattack_hydra.substitutes.wordnet import WordSwapLexicon


def load_substitutes(
    spec: str | PathLike[str] | Mapping[str, Sequence[str]] | Transformation, device: str = "cpu"
) -> SubstituteSource:
    """The source for a built-in name, a table, a JSON file of one, or a TextAttack word swap."""
    match spec:
        case "wordnet":
            return WordSwapLexicon()
        case "contextual":
            return WordSwapContextual(device=device)
        case "sememe":
            return WordSwapSememe()
        case "embedding":
            return WordSwapCounterFitted()
        case SubstituteSource():
            return spec
        case Transformation():
            return WordSwapAdapter(spec)
        case Mapping():
            return WordSwapTable(spec)
        case str() | PathLike() if Path(spec).is_file():
            return WordSwapTable.from_file(Path(spec))
    raise SetupError(
        f"Unknown substitutes {spec!r:.200}. Give 'wordnet', 'contextual', 'sememe', 'embedding', a dict "
        "from word to list, an existing JSON file of one, or a TextAttack word swap."
    )
