"""What a model is trained on: each row with its label, but a long variant in excerpts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from textattack_hydra.networks.inference import evaluating
from textattack_hydra.runs.accuracy import ROWS_AT_ONCE
from textattack_hydra.runs.checks.labels import Labels
from textattack_hydra.runs.rows import Row
from textattack_hydra.victims.answers import Input, victim_input
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier

EXCERPT_WORDS = 20
LONGEST_WHOLE = 2 * EXCERPT_WORDS

ScoredText = tuple[Input, Sequence[float]]  # a text, and the score that each class should get


def from_labels(labelled: Iterable[tuple[Row, str]], labels: Labels) -> list[ScoredText]:
    @cache
    def scores(label: str) -> list[float]:
        return [float(name in labels.members(label)) for name in labels.classes.names]

    return [(victim_input(row.texts), scores(label)) for row, label in labelled]


def is_excerpted(row: Row) -> bool:
    """One text of a pair means little in parts."""
    return len(row.texts) == 1 and len(row.texts[0].split()) > LONGEST_WHOLE


def from_excerpts(variants: Mapping[Row, Row], teacher: TransformerClassifier) -> list[ScoredText]:
    """Each edited excerpt is to get the scores that the teacher gives the same excerpt of its source.

    One label for a whole review says too little about any one of its dozens of edits.
    """
    pairs = [pair for row, source in variants.items() for pair in excerpts(source.texts[0], row.texts[0])]
    unedited, scores = iter(dict.fromkeys(before for before, _ in pairs)), dict[str, list[float]]()
    while batch := list(islice(unedited, ROWS_AT_ONCE)):
        with evaluating(teacher.model):
            given = teacher(batch)
        if given.shape[1] == 1 and not teacher.multi_label:  # one sigmoid for two classes
            given = np.c_[1 - given, given]
        scores.update(zip(batch, given.tolist(), strict=True))
    return [(after, scores[before]) for before, after in pairs]


def excerpts(source: str, variant: str) -> Iterator[tuple[str, str]]:
    """The two texts, cut at the same places. An edit may have changed the number of words."""
    old, new = source.split(), variant.split()
    # Only an unchanged word is surely the same place in both.
    kept = (
        (block.a + offset, block.b + offset)
        for block in Levenshtein.editops(old, new).as_matching_blocks()
        for offset in range(block.size)
    )
    cuts = [(0, 0)]
    for cut in kept:
        if cut[0] >= len(cuts) * EXCERPT_WORDS:
            cuts.append(cut)
    for (start, new_start), (end, new_end) in pairwise([*cuts, (len(old), len(new))]):
        yield " ".join(old[start:end]), " ".join(new[new_start:new_end])
