"""Each kind of edit: what it is called, what it broke, and what helps against it."""

from typing import Any, NamedTuple

from textattack_hydra.edits import SYNONYMS
from textattack_hydra.evaluation.statistics import Estimate
from textattack_hydra.messages import counted


class KindWords(NamedTuple):
    cause: str  # starts a sentence, and takes a verb in the past
    action: str
    fix: str  # backticks enclose a command


WORDS = {
    SYNONYMS: KindWords(
        "Swapping words",
        "Train on more ways to say the same thing",
        "`hydratext harden` adds such faults to your training file.",
    ),
    "typos": KindWords(
        "Typos",
        "Make the model tolerate typos",
        "Put a spelling corrector in front of it, or train on typos with `hydratext harden --edits typos`.",
    ),
    "forms": KindWords(
        "Other written forms",
        "Normalise how a text is written",
        "Give case, punctuation, quotes and contractions one form, both in training and in service.",
    ),
    "lookalikes": KindWords(
        "Lookalike characters",
        "Normalise Unicode before the model",
        "Apply NFKC, remove invisible characters, and map confusable letters to plain ones.",
    ),
    "padding": KindWords(
        "Added passages",
        "Stop harmless text from outweighing the rest",
        "Classify each sentence as well as the whole, or train with `hydratext harden --edits padding`.",
    ),
}


class KindResult(NamedTuple):
    name: str
    rate: Estimate  # the share of attacked rows that it breaks alone
    tested: int

    @property
    def broken(self) -> int:
        return round((self.rate["value"] or 0) * self.rate["n"])

    @property
    def gap(self) -> str | None:
        """A warning if its figure rests on few of the rows."""
        if 2 * self.tested >= self.rate["n"]:
            return None
        extent = "were not tested on any row"
        if self.tested:
            extent = f"were tested on only {self.tested:,} of {counted(self.rate['n'], 'attacked row')}"
        hint = " The built-in synonyms apply only to English." if self.name == SYNONYMS else ""
        return f"Edits of the kind “{self.name}” {extent}.{hint}"


def words_for(kind: str) -> KindWords:
    return WORDS.get(kind) or WORDS[SYNONYMS]._replace(cause=f"Edits of the kind “{kind}”")


def kind_results(summary: dict[str, Any], attack: str) -> list[KindResult]:
    """The most harmful first. With one kind there are none, since its figures are the run's own."""
    kinds = summary.get("kinds", {}).get(attack, {})
    results = [
        KindResult(name, each["success_rate"], each["success_rate"]["n"] - each["untested"])
        for name, each in kinds.items()
        if len(kinds) > 1 and each["success_rate"]["n"]
    ]
    return sorted(results, key=lambda each: (-each.broken, -each.tested))
