"""Edits by character offsets, as TextAttack's texts and word indices."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from textattack_hydra.edits import Span
from textattack_hydra.substitutes.words import Slot, Word, apply_edits

if TYPE_CHECKING:
    from textattack.shared import AttackedText


def fields_of(attacked_text: AttackedText) -> tuple[str, ...]:
    fields = attacked_text.tokenizer_input
    return (fields,) if isinstance(fields, str) else fields


def word_indices(attacked_text: AttackedText, field: int, slots: Sequence[Slot | Word]) -> list[int | None]:
    """Each slot's index in `attacked_text.words`, or None where TextAttack does not see it as one word."""
    index_of_span = {span: index for index, span in enumerate(word_spans(attacked_text, field))}
    return [index_of_span.get((slot.start, slot.end)) for slot in slots]


def nearest_indices(attacked_text: AttackedText, field: int, offsets: Sequence[int]) -> list[int | None]:
    """The word of the field at each offset, or else the next, or the last. None if it has no word."""
    length = len(fields_of(attacked_text)[field])
    spans = enumerate(word_spans(attacked_text, field))
    if not (ends := {end: index for index, (start, end) in spans if start >= 0 and end <= length}):
        return [None] * len(offsets)
    ordered = list(ends)
    return [ends[ordered[min(bisect_right(ordered, offset), len(ordered) - 1)]] for offset in offsets]


def shifted(offset: int, spans: Sequence[Span]) -> int:
    """Where a character is after the edits."""
    return offset + sum(len(new) - (end - start) for start, end, new in spans if end <= offset)


def edited_text(before: AttackedText, field: int, spans: Sequence[Span]) -> AttackedText:
    """With the attributes by which TextAttack follows words, even if their number changes."""
    import numpy as np

    texts = list(fields_of(before))
    texts[field] = apply_edits(texts[field], spans)
    kept = {key: value for key, value in before.attack_attrs.items() if key == "label_names"}
    after = type(before)(OrderedDict(zip(before.column_labels, texts, strict=True)), kept)
    index_at = {start: index for index, (start, _) in enumerate(word_spans(after, field))}
    moved = [index_at.get(shifted(start, spans), -1) for start, _ in word_spans(before, field)] + [-1]
    starts = [shifted(span[0], spans[:place]) for place, span in enumerate(spans)]
    new = set(nearest_indices(after, field, starts)) - {None}
    after.attack_attrs.update(
        newly_modified_indices=new,
        modified_indices=new | {moved[index] for index in before.attack_attrs["modified_indices"]} - {-1},
        original_index_map=np.array(moved)[before.attack_attrs["original_index_map"]],
        previous_attacked_text=before,
    )
    return after


def word_spans(attacked_text: AttackedText, field: int) -> list[tuple[int, int]]:
    """Of every word, counted from the field's start."""
    offset = sum(len(text) + 1 for text in fields_of(attacked_text)[:field])  # a line break joins the fields
    joined, spans, end = attacked_text.text, [], 0
    for word in attacked_text.words:
        start = joined.index(word, end)  # the way TextAttack itself finds the word that it replaces
        end = start + len(word)
        spans.append((start - offset, end - offset))
    return spans
