"""What all sources share: the rules on what may replace a word, and TextAttack's interface."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import regex

from textattack_hydra.edits import SYNONYMS
from textattack_hydra.substitutes.attacked_texts import edited_text, fields_of, nearest_indices, word_indices
from textattack_hydra.substitutes.editable import editable_words
from textattack_hydra.substitutes.english.language import is_english
from textattack_hydra.substitutes.english.spelling import article_before, indefinite_article, match_case
from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.languages.logic import negations
from textattack_hydra.substitutes.words import Slot, Word, find_words

if TYPE_CHECKING:
    from textattack.shared import AttackedText

# What TextAttack reads as one word, unless it has a Chinese character, on which TextAttack splits otherwise.
# Combining marks count as letters, without which whole scripts would have no substitute.
_TEXTATTACK_WORD = regex.compile(r"(?!.*[\u4e00-\u9fff])[\w`'*@-]+")


class SubstituteSource(ABC):
    """A TextAttack word swap that can also list all of a text's substitutes at once.

    A subclass implements `propose`. Whatever it proposes passes the same rules. The class is registered as
    a `WordSwap` when TextAttack is imported, so that a command which does not need TextAttack is spared it.
    """

    deterministic = True
    is_english_only = False
    kind = SYNONYMS

    @abstractmethod
    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        """The candidates for each of these words of the text, in a repeatable order."""

    @property
    def parts(self) -> list[SubstituteSource]:
        """A source for each of its kinds of edit."""
        return [self]

    def most_edits(self, words: int) -> int:
        """How many edits of this kind a text of so many words may have, within the attack's own cap."""
        return max(1, words)

    def slots(self, text: str) -> list[Slot]:
        """The editable words that have a substitute, in text order."""
        return [slot for slot in self.slots_at(text, editable_words(text)) if slot.substitutes]

    def substitutes_at(self, text: str, offset: int) -> tuple[str, ...]:
        """The substitutes of the one word at a character offset: none if no editable word is there."""
        words = [word for word in editable_words(text) if word.start <= offset < word.end]
        return self.slots_at(text, words)[0].substitutes if words else ()

    def slots_at(self, text: str, words: Sequence[Word]) -> list[Slot]:
        """One slot for each of these words of the text, with or without substitutes."""
        if self.is_english_only and not is_english(text):
            return [Slot(*word, ()) for word in words]
        return [
            Slot(*word, usable_substitutes(candidates, text, word))
            for word, candidates in zip(words, self.propose(text, words), strict=True)
        ]

    def extra_repr_keys(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        """As TextAttack prints a transformation."""
        settings = "".join(f"\n  ({key}):  {getattr(self, key)}" for key in self.extra_repr_keys())
        return type(self).__name__ + (settings and f"({settings}\n)")

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        from textattack.transformations import Transformation

        return Transformation.__call__(self, *arguments, **options)

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Collection[int]
    ) -> list[AttackedText]:
        if self.kind != SYNONYMS:
            return self._edit_spans(current_text, indices_to_modify)
        transformed = []
        for field, text in enumerate(fields_of(current_text)):
            words = editable_words(text)
            wanted = {
                index: word
                for word, index in zip(words, word_indices(current_text, field, words), strict=True)
                if index in indices_to_modify
            }
            for index, slot in zip(wanted, self.slots_at(text, list(wanted.values())), strict=True):
                transformed += [current_text.replace_word_at_index(index, new) for new in slot.substitutes]
        return transformed

    def _edit_spans(self, current_text: AttackedText, indices: Collection[int]) -> list[AttackedText]:
        """TextAttack's searches know nothing of a kind's limits, so they are kept here."""
        done, transformed = current_text.attack_attrs["modified_indices"], []
        if len(done) >= self.most_edits(current_text.num_words):
            return []
        for field, text in enumerate(fields_of(current_text)):
            slots = self.slots(text)
            nearest = nearest_indices(current_text, field, [slot.start for slot in slots])
            for slot, index in zip(slots, nearest, strict=True):
                if index in indices and index not in done:
                    spans = [(slot.start, slot.end, new) for new in slot.substitutes]
                    transformed += [edited_text(current_text, field, [span]) for span in spans]
        return transformed


def usable_substitutes(candidates: Iterable[str], text: str, word: Word) -> tuple[str, ...]:
    """The distinct candidates that can stand in the word's place in the text, in its case."""
    article = article_before(text, word.start) if is_english(text) else None
    barred = [negations(language) for language in languages_of(text)[:1]]
    cased = dict.fromkeys(match_case(candidate, word.text) for candidate in candidates)
    return tuple(
        substitute
        for substitute in cased
        if substitute.lower() != word.text.lower()
        and not any(substitute.lower() in words for words in barred)
        and _is_one_word(substitute)
        and (article is None or article == indefinite_article(substitute))
    )


@lru_cache(maxsize=2**16)
def _is_one_word(text: str) -> bool:
    """Anything else would shift the positions of the words after it."""
    return bool(_TEXTATTACK_WORD.fullmatch(text)) and [text] == [word.text for word in find_words(text)]
