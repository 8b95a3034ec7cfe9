"""Edited copies of every training row, made without asking the model.

The faults show which edits break a model, but are too few to teach it: one that counts words learns nothing
about a word from another word's typo.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from textattack_hydra.attack.example import Example
from textattack_hydra.attack.reader import Reader, open_validation
from textattack_hydra.edits import EVASIONS, PADDING, SYNONYMS, TYPOS, Span, Spans
from textattack_hydra.runs.loading import open_substitutes
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.records import Record
from textattack_hydra.substitutes.kinds.padding import WordSwapPadding, telling_passages
from textattack_hydra.substitutes.kinds.typos import WordSwapTypos
from textattack_hydra.substitutes.protected import Protected
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Slot, apply_edits
from textattack_hydra.validator.cases import PASS_MARK
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.validator.domain import Domain

EDITED_SHARE = 0.4  # of the places in a row. Far more than an attack may edit, so that few copies teach much.
ROWS_A_SWAP = 20  # that a synonym is carried to; each costs a pass through the validator
# A model that learnt only the attack's own typos and passages by heart would merely look hardened.
EVERY_TYPO = 100
PADDED_SHARE = 0.9  # of the two ends
PARTS_FOR_PASSAGES, PASSAGES_A_ROW = 60, 20


class Variants:
    def __init__(
        self,
        settings: Settings,
        labelled: Sequence[tuple[Row, str]],
        faults: Sequence[Record],
        decisions: Decisions,
    ) -> None:
        self._settings, self._labelled, self._faults = settings, labelled, faults
        self._broken: dict[str, set[str | None]] = defaultdict(set)  # by kind, the classes that it broke
        self._swaps: dict[str, dict[str, None]] = defaultdict(dict)
        for fault in faults:
            for kind in (kind for kind, breaks in fault.kinds.items() if breaks):
                self._broken[kind].add(fault.label)
            for edit in fault.edits:
                self._broken[kind := edit.get("kind", SYNONYMS)].add(fault.label)
                if kind == SYNONYMS:
                    self._swaps[edit["original"].lower()][edit["substitute"].lower()] = None
        validation = open_validation(
            settings.validator,
            Domain.of((row.texts[-1], label) for row, label in labelled),
            settings.device,
            settings.validator_model,
            settings.validator_key_env,
        )
        self._validation = replace(validation, decisions=decisions)

    def make(self, copies: int) -> Iterator[tuple[int, str]]:
        """Each with its row's number."""
        carried = self._carried_swaps()
        sources = [self._source(kind) for kind in sorted(self._broken.keys() - {SYNONYMS, PADDING})]
        passages = self._passages()
        for row, label in self._labelled:
            example = Example(row.texts, label)
            reader, rng = (
                Reader(self._validation, example, label),
                example.random(self._settings.seed, "copy"),
            )
            slots = [
                slot
                for source in sources
                if source.kind not in EVASIONS or label in self._broken[source.kind]
                for slot in source.slots(example.text)
            ]
            if label in self._broken.get(PADDING, ()):  # it keeps the label only of a row to be caught
                slots += _paddings(example.text, rng.sample(passages, min(PASSAGES_A_ROW, len(passages))))
            synonyms = dict.fromkeys(carried.get(row.number, ()), SYNONYMS)
            slots += _accepted(reader, example.text, synonyms)
            for _ in range(copies):
                spans = _draw(slots, rng)
                kinds = {span: synonyms.get(span, TYPOS) for span in spans}  # only synonyms are rated
                if spans and _passes(reader.chance(spans, kinds, None)):
                    yield row.number, apply_edits(example.text, spans)

    def _carried_swaps(self) -> dict[int, list[Span]]:
        """By row, the faults' synonyms that it is to try."""
        if not self._swaps:
            return {}
        table = {word: list(substitutes) for word, substitutes in self._swaps.items()}
        source = open_substitutes(
            replace(self._settings, edits=[SYNONYMS], substitutes=table, strictness=None)
        )
        places = defaultdict(list)
        for row, _ in self._labelled:
            for slot in source.slots(row.texts[-1]):
                for new in slot.substitutes:
                    places[slot.word.lower(), new.lower()].append((row.number, (slot.start, slot.end, new)))
        rng, carried = Random(self._settings.seed), defaultdict(list)
        for of_swap in places.values():
            for number, span in rng.sample(of_swap, min(ROWS_A_SWAP, len(of_swap))):
                carried[number].append(span)
        return carried

    def _source(self, kind: str) -> SubstituteSource:
        if kind == TYPOS:
            return Protected(WordSwapTypos(EVERY_TYPO), self._settings.protect)
        return open_substitutes(replace(self._settings, edits=[kind]))

    def _passages(self) -> list[str]:
        """Harmless rows of the classes that padded rows passed for, from each part of the file."""
        padded = self._broken.get(PADDING, set())
        # Where padding breaks both ways, a passage of one class would contradict a row of the other.
        wanted = {each.adversarial_label for each in self._faults if each.label in padded} - padded
        rows = [(row.texts[-1], label) for row, label in self._labelled]
        parts = (rows[start::PARTS_FOR_PASSAGES] for start in range(PARTS_FOR_PASSAGES if wanted else 0))
        found = (telling_passages(part, sorted(map(str, wanted))) for part in parts)
        return [passage for by_class in found for passages in by_class.values() for passage in passages]


def _paddings(text: str, passages: Sequence[str]) -> list[Slot]:
    """The built-in passages serve only where the file has none."""
    slots = WordSwapPadding({"harmless": passages}).slots(text)
    return [slot for slot in slots if slot.towards] or slots


def _accepted(reader: Reader, text: str, synonyms: dict[Span, str]) -> Iterator[Slot]:
    reader.screen(synonyms)
    for span in synonyms:
        is_rated_well = span not in reader.banned and _passes(reader.chance((span,), synonyms, None))
        if is_rated_well and reader.approves((span,), synonyms, None):
            start, end, new = span
            yield Slot(start, end, text[start:end], (new,))


def _passes(chance: float | None) -> bool:
    return chance is None or chance >= PASS_MARK


def _draw(slots: Sequence[Slot], rng: Random) -> Spans:
    """One edit each for some of the places, however many kinds have one to offer there."""
    places = defaultdict(list)
    for slot in slots:
        places[slot.start, slot.end].append(slot)
    spans: list[Span] = []
    for (start, end), offers in sorted(places.items()):
        is_padding = start == end and any(slot.towards for slot in offers)
        if rng.random() < (PADDED_SHARE if is_padding else EDITED_SHARE) and (
            not spans or spans[-1][1] <= start
        ):
            spans.append((start, end, rng.choice(rng.choice(offers).substitutes)))
    return tuple(spans)
