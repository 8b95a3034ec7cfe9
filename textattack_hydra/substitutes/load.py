"""From the `substitutes` setting to a source."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from textattack_hydra.edits import FORMS, KINDS, LOOKALIKES, PADDING, SYNONYMS, TYPOS
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.kinds.forms import WordSwapForms
from textattack_hydra.substitutes.kinds.lookalikes import WordSwapLookalikes
from textattack_hydra.substitutes.kinds.padding import Passages, WordSwapPadding
from textattack_hydra.substitutes.kinds.typos import WordSwapTypos
from textattack_hydra.substitutes.mix import Mix
from textattack_hydra.substitutes.protected import Protected
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.synonyms.table import WordSwapTable
from textattack_hydra.substitutes.synonyms.wordnet import WordSwapLexicon


def load_edits(
    edits: str | Sequence[str],
    substitutes: Any,
    device: str = "cpu",
    protect: Sequence[str] = (),
) -> SubstituteSource:
    """`substitutes` are the synonyms."""
    names = [name.strip() for name in edits.split(",")] if isinstance(edits, str) else list(edits)
    if not names or not set(names) <= set(KINDS):
        raise SetupError(f"The kinds of edit are {', '.join(KINDS)}, not {names}.")
    # In the order of searching. Of two breaks of one size the first is kept, and it is the surer to be real.
    makers: dict[str, Callable[[], SubstituteSource]] = {
        TYPOS: WordSwapTypos,
        FORMS: WordSwapForms,
        SYNONYMS: lambda: load_substitutes(substitutes, device),
        LOOKALIKES: WordSwapLookalikes,
        PADDING: WordSwapPadding,
    }
    sources = [make() for name, make in makers.items() if name in names]
    sources = [Protected(source, protect) for source in sources] if protect else sources
    return sources[0] if len(sources) == 1 else Mix(sources)


def with_passages(source: SubstituteSource, passages: Passages) -> SubstituteSource:
    """The source with these to pad with, which are known only once a run has read its file."""
    if not passages:
        return source
    return Mix([WordSwapPadding(passages) if part.kind == PADDING else part for part in source.parts])


def load_substitutes(spec: Any, device: str = "cpu") -> SubstituteSource:
    """The source for a built-in name, a table, a JSON file of one, or a TextAttack word swap.

    Those that need TextAttack or a model are imported only when they are asked for.
    """
    match spec:
        case "wordnet":
            return WordSwapLexicon()
        case "contextual":
            from textattack_hydra.substitutes.synonyms.contextual import WordSwapContextual

            return WordSwapContextual(device=device)
        case "wide":
            from textattack_hydra.substitutes.synonyms.wide import WordSwapWide

            return WordSwapWide(device=device)
        case "sememe" | "embedding":
            from textattack_hydra.substitutes.synonyms import paper

            return paper.WordSwapSememe() if spec == "sememe" else paper.WordSwapCounterFitted()
        case SubstituteSource():
            return spec
        case Mapping():
            return WordSwapTable(spec)
        case str() | PathLike() if Path(spec).is_file():
            return WordSwapTable.from_file(Path(spec))
        case _ if hasattr(spec, "deterministic"):  # as every TextAttack transformation has
            from textattack_hydra.substitutes.textattack_swaps import WordSwapAdapter

            return WordSwapAdapter(spec)
    raise SetupError(
        f"Unknown substitutes {spec!r:.200}. Give 'wordnet', 'contextual', 'wide', 'sememe', 'embedding', "
        "a dict from word to list, an existing JSON file of one, or a TextAttack word swap."
    )
