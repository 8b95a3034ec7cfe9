"""The few things most worth doing after an audit, each only where the counts support it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from textattack_hydra.evaluation.weaknesses import (
    FEWEST_ACTED_ON,
    ClassResult,
    FragileWord,
    weaker_than_the_rest,
)
from textattack_hydra.messages import counted
from textattack_hydra.reporting.kinds import KindResult, kind_results, words_for
from textattack_hydra.reporting.wording import listed

MOST_ADVICE = 3
MOST_NAMED = 3
NOTABLE = 0.1  # the share of the breaks, or of the rows, that makes a cause worth acting on


class Advice(NamedTuple):
    action: str
    evidence: str
    fix: str
    filters: dict[str, str]  # that show its rows


def advise(
    summary: dict[str, Any], tally: Counter[str], classes: Sequence[ClassResult], words: Sequence[FragileWord]
) -> list[Advice]:
    kinds = list(_on_kinds(summary))
    found = [
        *_on_unsettled(tally),
        *kinds[:1],
        *_on_classes(classes),
        *_on_words(words, tally["broke"]),
        *kinds[1:],
    ]
    return found[:MOST_ADVICE]


def _on_unsettled(tally: Counter[str]) -> Iterator[Advice]:
    rows = tally.total() - tally["exempt"]
    if tally["unsettled"] >= max(FEWEST_ACTED_ON, NOTABLE * rows):
        yield Advice(
            "Settle the rows that have no result",
            f"{tally['unsettled']:,} of {rows:,} rows neither broke nor held, so they may hide more faults.",
            "Remove the causes that the warnings on this page name, and run the audit again.",
            {"outcome": "unsettled"},
        )


def _on_kinds(summary: dict[str, Any]) -> Iterator[Advice]:
    [(attack, figures)] = summary["attacks"].items()
    rate, edits = figures["success_rate"], summary["settings"]["edits"]
    kinds = [KindResult(edits[0], rate, rate["n"])] if len(edits) == 1 else kind_results(summary, attack)
    for kind in kinds:
        if kind.broken >= max(FEWEST_ACTED_ON, NOTABLE * figures["counts"]["success"]):
            cause, action, fix = words_for(kind.name)
            evidence = f"{cause} alone broke {kind.broken:,} of {counted(rate['n'], 'attacked row')}."
            yield Advice(action, evidence, fix, {"outcome": "broke", "kind": kind.name})


def _on_classes(classes: Sequence[ClassResult]) -> Iterator[Advice]:
    weak = weaker_than_the_rest(classes)[:MOST_NAMED]
    if not weak:
        return
    failed = sum(each.failed for each in classes) - sum(each.failed for each in weak)
    settled = sum(each.settled for each in classes) - sum(each.settled for each in weak)
    shares = listed([f"{each.failed:,} of {each.settled:,}" for each in weak])
    rival = weak[0].turned_into
    contrast = f", above all those that set “{weak[0].name}” apart from “{rival}”" if rival else ""
    yield Advice(
        f"Strengthen {listed([f'“{each.name}”' for each in weak])}",
        f"There the model fails on {shares} rows, against {failed:,} of {settled:,} in the other classes.",
        f"Add training rows{contrast}.",
        {"class": weak[0].name},
    )


def _on_words(words: Sequence[FragileWord], breaks: int) -> Iterator[Advice]:
    # Only a word that breaks a row by itself is shown to carry the prediction.
    leaned_on = [each for each in words if each.alone >= max(FEWEST_ACTED_ON, NOTABLE * breaks)][:MOST_NAMED]
    if leaned_on:
        which = "this word" if len(leaned_on) == 1 else "one of these words"
        yield Advice(
            f"Rely less on {listed([f'“{each.word}”' for each in leaned_on])}",
            f"Changing only {which} made {sum(each.alone for each in leaned_on):,} of the {breaks:,} breaks.",
            "Add training rows that say the same in other words.",
            {"word": leaned_on[0].word},
        )
