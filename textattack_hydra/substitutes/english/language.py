"""Whether a text is English."""

from functools import cache, lru_cache
from typing import Any

from textattack_hydra.substitutes.words import find_words

# How much likelier, as a logarithm, another language must be when every word is in the English lexicon.
# On a short text the identifier alone is often wrong.
CLEAR_LEAD = 15
CHARACTERS_READ = 1000


@lru_cache(maxsize=2**10)
def is_english(text: str) -> bool:
    from textblob.en import lexicon  # not above: the hook imports this while TextAttack is loading

    start = text[:CHARACTERS_READ].lower()
    words = [word.text for word in find_words(start) if len(word.text) > 1 and word.text.isalpha()]
    known = sum(lexicon.get(word) is not None for word in words) / len(words) if words else 1
    ranked = likelihoods(text)
    return bool(max(ranked.values()) - ranked["en"] <= CLEAR_LEAD * known**2)


@lru_cache(maxsize=2**4)
def likelihoods(text: str) -> dict[str, float]:
    """The logarithm of each language's, likeliest first."""
    return dict(_identifier().rank(text[:CHARACTERS_READ].lower()))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
