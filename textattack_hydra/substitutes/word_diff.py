"""The edits between two texts, for attacks that do not report their own."""

from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from textattack_hydra.edits import Span, Spans
from textattack_hydra.substitutes.words import Word, find_words


def word_diff(before: str, after: str) -> Spans:
    """One edit for each word changed or deleted, and one for each gap that gains words or changes marks."""
    old, new = _bounded_words(before), _bounded_words(after)
    blocks = Levenshtein.opcodes([word.text for word in old], [word.text for word in new])
    kept = [
        (block.src_start + offset, block.dest_start + offset)
        for block in blocks
        if block.tag == "equal"
        for offset in range(block.src_end - block.src_start)
    ]
    return tuple(
        _without_shared_marks(start, before[start:end], after[new_start:new_end])
        for (i, j), (next_i, next_j) in pairwise(kept)
        for (start, new_start), (end, new_end) in pairwise(_cuts(old[i : next_i + 1], new[j : next_j + 1]))
        if before[start:end] != after[new_start:new_end]
    )


def _bounded_words(text: str) -> list[Word]:
    """With a mark at each end that no word equals, so that every change lies between two matches."""
    return [Word(0, 0, "^"), *find_words(text), Word(len(text), len(text), "$")]


def _cuts(old: list[Word], new: list[Word]) -> Iterator[tuple[int, int]]:
    """Offsets in both texts that split what lies between two kept words into a piece for each old word."""
    yield old[0].end, new[0].end
    for index in range(2, len(old) - 1):
        yield old[index].start, new[min(index, len(new) - 1)].start
    yield old[-1].start, new[-1].start


def _without_shared_marks(start: int, old: str, new: str) -> Span:
    while old and new and old[-1] == new[-1] and not old[-1].isalnum():
        old, new = old[:-1], new[:-1]
    while old and new and old[0] == new[0] and not old[0].isalnum():
        start, old, new = start + 1, old[1:], new[1:]
    return start, start + len(old), new
