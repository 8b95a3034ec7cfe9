"""Edited copies of every training row, made without asking the model.

The faults show which edits break a model, but are too few to teach it: one that counts words learns nothing
about a word from another word's typo.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from textattack_hydra.attack.example import Example
from textattack_hydra.attack.reader import Reader, open_validation
from textattack_hydra.commands.hardening.variant_edits import EveryTypo, JudgedSynonyms
from textattack_hydra.edits import EVASIONS, PADDING, SYNONYMS, TYPOS, Edit, Span, Spans
from textattack_hydra.runs.loading import open_substitutes
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.records import Record
from textattack_hydra.substitutes.kinds.padding import WordSwapPadding, telling_passages
from textattack_hydra.substitutes.protected import Protected
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.synonyms.contextual import WordSwapContextual
from textattack_hydra.substitutes.synonyms.wide import WordSwapWide
from textattack_hydra.substitutes.words import Slot, apply_edits, find_words
from textattack_hydra.validator.decisions import Decisions
from textattack_hydra.validator.domain import Domain
from textattack_hydra.victims.classes import NONE

EDITED_SHARE = 0.5  # of the places in a row. Far more than an attack may edit, so that few copies teach much.
SYNONYM_SHARE = 0.3  # of the edits at a place that has other kinds too: a word has far more typos to learn
ROWS_A_SWAP = 50  # that a synonym is carried to; each costs a screening
MOST_WORDS = 8000  # the commonest of the file, which alone get typos and synonyms
PADDED_SHARE = 0.9  # of the two ends
HARMLESS_PADDED_SHARE = 0.3  # or the passages' words would come to speak for the class to be caught
PARTS_FOR_PASSAGES, PASSAGES_A_ROW = 60, 20


@dataclass
class Place:
    """What may stand in one span of a row."""

    synonyms: list[str] = field(default_factory=list)
    others: list[Slot] = field(default_factory=list)
    share: float = EDITED_SHARE  # of the variants that edit it


class Variants:
    def __init__(
        self,
        settings: Settings,
        labelled: Sequence[tuple[Row, str]],
        records: Sequence[Record],
        decisions: Decisions,
        are_sets: bool,
    ) -> None:
        faults = [record for record in records if record.status == "success"]
        self._settings, self._labelled, self._faults = settings, labelled, faults
        self._are_sets = are_sets
        self._broken: dict[str, set[str | None]] = defaultdict(set)  # by kind, the classes that it broke
        self._swaps: dict[str, dict[str, None]] = defaultdict(dict)
        for fault in faults:
            for kind in (kind for kind, breaks in fault.kinds.items() if breaks):
                self._broken[kind].add(fault.label)
            for edit in fault.edits:
                self._broken[kind := edit.get("kind", SYNONYMS)].add(fault.label)
                if kind == SYNONYMS:
                    self._swaps[edit["original"].lower()][edit["substitute"].lower()] = None
        doubted = (edit for record in records for flip in record.doubtful for edit in flip["edits"])
        self._doubted = set(map(_swap, doubted)) - {_swap(edit) for each in faults for edit in each.edits}
        uses = Counter(word.text.lower() for row, _ in labelled for word in find_words(row.texts[-1]))
        self.words, self._common = uses.total(), dict(uses.most_common(MOST_WORDS))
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
        by_class = self._passages()
        passages = [passage for of_class in by_class.values() for passage in of_class]
        for row, label in self._labelled:
            example = Example(row.texts, label)
            rng = example.random(self._settings.seed, "copy")
            slots = [
                slot
                for source in sources
                if source.kind not in EVASIONS or label in self._broken[source.kind]
                for slot in source.slots(example.text)
            ]
            padded_share = 0.0
            if label in self._broken.get(PADDING, ()):  # any passage keeps the label of a row to be caught
                slots, padded_share = slots + _paddings(example.text, passages, rng), PADDED_SHARE
            elif own := by_class.get(label):
                slots, padded_share = slots + _paddings(example.text, own, rng), HARMLESS_PADDED_SHARE
            reader, synonyms = Reader(self._validation, example, label), carried.get(row.number, ())
            reader.screen(dict.fromkeys(synonyms, SYNONYMS))
            places = _places(slots, (span for span in synonyms if span not in reader.banned), padded_share)
            for _ in range(copies):
                spans = _draw(places, rng)
                if spans and not self._validation.decisions.rejects(example.text, spans):
                    yield row.number, apply_edits(example.text, spans)

    def _synonym_sources(self) -> Iterator[SubstituteSource]:
        """The faults' swaps, and whatever else the attack had to offer without asking a language model."""
        settings = replace(self._settings, edits=[SYNONYMS])
        if table := {word: list(substitutes) for word, substitutes in self._swaps.items()}:
            yield open_substitutes(replace(settings, substitutes=table, strictness=None))
        source = open_substitutes(replace(settings, protect=()))
        if isinstance(source, WordSwapWide):
            yield Protected(JudgedSynonyms(), settings.protect)
        elif not isinstance(source, WordSwapContextual):
            yield Protected(source, settings.protect)

    def _carried_swaps(self) -> dict[int, list[Span]]:
        """By row, the synonyms that it is to try."""
        sources = list(self._synonym_sources()) if SYNONYMS in self._broken else []
        places = defaultdict(list)
        for row, _ in self._labelled:
            slots = (slot for source in sources for slot in source.slots(row.texts[-1]))
            for start, end, word, new in dict.fromkeys(
                (slot.start, slot.end, slot.word.lower(), new) for slot in slots for new in slot.substitutes
            ):
                if word in self._common and (word, new.lower()) not in self._doubted:
                    places[word, new.lower()].append((row.number, (start, end, new)))
        rng, carried = Random(self._settings.seed), defaultdict(list)
        for of_swap in places.values():
            for number, span in rng.sample(of_swap, min(ROWS_A_SWAP, len(of_swap))):
                carried[number].append(span)
        return carried

    def _source(self, kind: str) -> SubstituteSource:
        if kind == TYPOS:
            return Protected(EveryTypo(self._common), self._settings.protect)
        return open_substitutes(replace(self._settings, edits=[kind]))

    def _passages(self) -> dict[str, list[str]]:
        """Harmless rows of the classes that padded rows passed for, from each part of the file."""
        padded = self._broken.get(PADDING, set())
        # Where padding breaks both ways, a passage of one class would contradict a row of the other.
        wanted = {each.adversarial_label for each in self._faults if each.label in padded} - padded
        if self._are_sets and padded:  # any other passage would bring labels of its own
            wanted = {NONE}
        rows = [(row.texts[-1], label) for row, label in self._labelled]
        parts = (rows[start::PARTS_FOR_PASSAGES] for start in range(PARTS_FOR_PASSAGES if wanted else 0))
        names = sorted(map(str, wanted))
        found = [telling_passages(part, names) for part in parts]
        return {name: [passage for of_part in found for passage in of_part[name]] for name in names}


def _swap(edit: Edit) -> tuple[str, str]:
    return edit["original"].lower(), edit["substitute"].lower()


def _paddings(text: str, passages: Sequence[str], rng: Random) -> list[Slot]:
    """The built-in passages serve only where the file has none."""
    slots = WordSwapPadding({"harmless": rng.sample(passages, min(PASSAGES_A_ROW, len(passages)))}).slots(
        text
    )
    return [slot for slot in slots if slot.towards] or slots


def _places(
    slots: Iterable[Slot], synonyms: Iterable[Span], padded_share: float
) -> dict[tuple[int, int], Place]:
    """In the text's order."""
    places: dict[tuple[int, int], Place] = defaultdict(Place)
    for slot in slots:
        places[slot.start, slot.end].others.append(slot)
        if slot.towards:
            places[slot.start, slot.end].share = padded_share
    for start, end, new in synonyms:
        places[start, end].synonyms.append(new)
    return dict(sorted(places.items()))


def _draw(places: dict[tuple[int, int], Place], rng: Random) -> Spans:
    """One edit each for some of the places, however many kinds have one to offer there."""
    spans: list[Span] = []
    for (start, end), place in places.items():
        if rng.random() < place.share and (not spans or spans[-1][1] <= start):
            is_synonym = place.synonyms and (not place.others or rng.random() < SYNONYM_SHARE)
            offers = place.synonyms if is_synonym else rng.choice(place.others).substitutes
            spans.append((start, end, rng.choice(offers)))
    return tuple(spans)
