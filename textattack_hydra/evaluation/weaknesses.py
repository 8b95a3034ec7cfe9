"""Where an audited model is weak: its classes and its fragile words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from scipy import stats

from textattack_hydra.evaluation.statistics import proportion
from textattack_hydra.evaluation.verdict import Demand, standing
from textattack_hydra.store.records import Record
from textattack_hydra.victims.label_sets import LABEL_SEPARATOR

FEWEST_SHOWN = 3  # rows, below which a class or a word is an anecdote
FEWEST_ACTED_ON = 5
SIGNIFICANT = 0.05


@dataclass
class ClassResult:
    name: str
    standings: Counter[str] = field(default_factory=Counter)
    became: Counter[str] = field(default_factory=Counter)

    @property
    def failed(self) -> int:
        return self.standings["broke"] + self.standings["wrong"]

    @property
    def settled(self) -> int:
        return self.failed + self.standings["held"]

    @property
    def turned_into(self) -> str | None:
        return max(sorted(self.became), key=self.became.__getitem__, default=None)


@dataclass
class FragileWord:
    word: str = ""
    rows: int = 0  # broken rows in which it was changed
    alone: int = 0  # of those, the rows with no other change
    substitutes: Counter[str] = field(default_factory=Counter)


def by_class(records: Iterable[Record], demand: Demand, multi_label: bool = False) -> list[ClassResult]:
    """The classes that most surely fail come first, so one unlucky row does not lead the list."""
    classes: dict[str, ClassResult] = {}
    for record in records:
        stands = standing(record, demand)
        if record.label is None or record.status == "error" or stands == "exempt":
            continue
        for name in record.label.split(LABEL_SEPARATOR) if multi_label else [record.label]:
            result = classes.setdefault(name, ClassResult(name))
            result.standings[stands] += 1
            if record.adversarial_label is not None:
                result.became[record.adversarial_label] += 1
    return sorted(classes.values(), key=_weakness)


def _weakness(result: ClassResult) -> tuple[float, int, int, str]:
    is_shown = result.failed >= FEWEST_SHOWN
    surely_fails = (proportion(result.failed, result.settled)["low"] or 0) if is_shown else 0
    return -surely_fails, -result.standings["broke"], -result.failed, result.name


def weaker_than_the_rest(classes: Sequence[ClassResult]) -> list[ClassResult]:
    """By Fisher's exact test, with Bonferroni's correction: of many classes, some always look weak."""
    failed, settled = sum(each.failed for each in classes), sum(each.settled for each in classes)
    tested = [each for each in classes if each.settled >= FEWEST_ACTED_ON]
    return [
        each
        for each in tested
        if each.failed >= FEWEST_ACTED_ON
        and stats.hypergeom.sf(each.failed - 1, settled, failed, each.settled) < SIGNIFICANT / len(tested)
    ]


def fragile_words(records: Iterable[Record], limit: int) -> list[FragileWord]:
    """The words that were changed in the most broken rows, and in more than a few, regardless of case."""
    words: dict[str, FragileWord] = defaultdict(FragileWord)
    for record in records:
        swaps = {
            (edit["original"].lower(), edit["substitute"].lower())
            for edit in record.edits
            if edit.get("kind") != "padding" and any(map(str.isalnum, edit["original"]))
        }
        for word, substitute in sorted(swaps):
            words[word].substitutes[substitute] += 1
        for word in {word for word, _ in swaps}:
            words[word].word = word
            words[word].rows += 1
            words[word].alone += len(record.edits) == 1
    recurring = (each for each in words.values() if each.rows >= FEWEST_SHOWN)
    return sorted(recurring, key=lambda each: (-each.rows, -each.alone, each.word))[:limit]
