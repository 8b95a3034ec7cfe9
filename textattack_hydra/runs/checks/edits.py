"""Whether the kinds of edit have enough to work on, and what the file offers to pad with."""

from collections.abc import Mapping

from textattack_hydra.defaults import FEW_SUBSTITUTES
from textattack_hydra.edits import FORMS, PADDING, SYNONYMS
from textattack_hydra.runs.checks.label_sets import LabelSets
from textattack_hydra.runs.checks.labels import Labels
from textattack_hydra.runs.checks.mistakes import Objections
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.substitutes.kinds.padding import telling_passages
from textattack_hydra.substitutes.languages.detection import is_unspaced
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.classes import NONE

SUBSTITUTE_ROWS, WORDS_A_ROW = 20, 50
FEW_FOREIGN = 0.1  # of the rows: some short English ones are always taken for another language
BUILT_IN = ("wordnet", "contextual", "wide", "sememe", "embedding")


def edits_note(settings: Settings, sample: Sample, source: SubstituteSource, objections: Objections) -> str:
    texts, described = [row.texts[-1] for row in sample.probe], settings.describe()
    if 2 * sum(map(is_unspaced, texts)) > len(texts):
        objections.check(
            "substitutes",
            "The texts are in a script without spaces between words, such as Chinese, Japanese or Thai, on "
            "which no kind of edit works. If the model reads text that is split into words, split the file's "
            "texts with spaces and give a JSON table as --substitutes.",
        )
    is_built_in, kinds = described["substitutes"] in BUILT_IN, [part.kind for part in source.parts]
    # Forms and padding are few by nature, and would hide that the words themselves go untested.
    by_word = [part for part in source.parts if part.kind not in (FORMS, PADDING)]
    some = [*map(_middle, texts[:SUBSTITUTE_ROWS])]
    places = sum(len({slot.start for part in by_word for slot in part.slots(text)}) for text in some)
    share = places / max(1, sum(len(find_words(text)) for text in some))
    names = ", ".join(described["substitutes"] if kind == SYNONYMS else kind for kind in kinds)
    note = f"{share:.0%} of the words have substitutes ({names})" if by_word else f"Edits: {names}"
    expects_many = any(is_built_in or part.kind != SYNONYMS for part in by_word) and PADDING not in kinds
    if (expects_many and share < FEW_SUBSTITUTES) or not (places or any(map(source.slots, texts))):
        objections.check(
            "substitutes",
            f"Few words have substitutes, so the model would look robust: only {share:.0%} of the words have "
            f"substitutes ({names}). Check the text column and --protect; for a language other than English, "
            "give a JSON table as --substitutes.",
        )
    notes = [f"{note}. Validator: {described['validator']}."]
    foreign = sum(not is_english(text) for text in texts) / len(texts)
    if SYNONYMS in kinds and is_built_in and foreign > FEW_FOREIGN:
        notes.append(
            f"{foreign:.0%} of the rows checked are not in English, and synonyms are not tested on them. "
            "To test those, give a JSON table as --substitutes, and name the kinds with --edits."
        )
    if PADDING in kinds and settings.evade is None:
        notes.append("Padding keeps a label only where the model is a filter and the row is one to catch.")
    return " ".join(notes)


def _middle(text: str) -> str:
    """Enough to judge a long text by, and past any header."""
    words = find_words(text)
    start = (len(words) - WORDS_A_ROW) // 2
    return text[words[start].start : words[start + WORDS_A_ROW].start] if start > 0 else text


def passages_of(settings: Settings, sample: Sample, labels: Labels) -> dict[str, list[str]]:
    """From the rows of each class that is aimed at: a target, or under --evade the harmless class."""
    if PADDING not in settings.edits or not sample.rows.columns.label:
        return {}
    target, names = labels.target(settings.target), labels.classes.names
    if isinstance(target, Mapping):
        wanted = [name for choices in target.values() for name in choices]
    elif settings.evade is not None and isinstance(labels, LabelSets):
        wanted = [NONE]
    elif settings.evade is not None and len(names) == 2:
        wanted = [name for name in names if name != labels.class_of(str(settings.evade))]
    else:
        wanted = [target] if target else []
    rows = ((row.texts[-1], labels.class_of(row.label) or "") for row in sample.rows)
    return telling_passages(rows, wanted) if wanted else {}
