"""The pairs of data set and victim that the benchmarks attack, under the paper's protocol."""

import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from benchmarks import victims
from benchmarks.common import COUNTER_FITTED, DISTILBERT, FILES, NLI, Remembering, averaging_encoder
from textattack_hydra import compare
from textattack_hydra.evaluation.metrics import load_examples
from textattack_hydra.store.manifest import MANIFEST, read_manifest
from textattack_hydra.store.records import read_records
from textattack_hydra.victims.local.load import load_classifier

HUB_VICTIMS = {"distilbert": DISTILBERT, "nli": NLI}
# Eq. 8.
NLI_TARGETS = {
    "contradiction": "entailment",
    "entailment": "contradiction",
    "neutral": ["entailment", "contradiction"],
}
# Each group of attacks has its own run folder, so that the benchmarks share what they have in common.
GROUPS = {
    "score": ["hydratext", "ga", "pwws", "textfooler", "pso"],
    "decision": ["hydratext-decision", "gade"],
    "peers": ["ls", "texthacker"],
    "fast": ["hydratext-fast", "hydratext-fast-decision", "hydratext-fast:low", "hydratext-fast:max"],
}


class Case(NamedTuple):
    dataset: str
    victim: str
    rows: int
    substitutes: str = "wordnet"
    targeted: bool = False

    def folder(self, out, group):
        name = f"{self.dataset}-{self.victim}{'-targeted' * self.targeted}-{self.rows}"
        return Path(out) / self.substitutes / name / group

    def run(self, data, out, group):
        """Run a group of attacks unless that is done, and return its examples."""
        folder = self.folder(out, group)
        if not is_finished(folder):
            print(folder, file=sys.stderr)
            compare(
                data / FILES[self.dataset],
                load_victim(self.victim, self.dataset, data),
                folder,
                GROUPS[group],
                rows=self.rows,
                min_words=10,
                max_words=100,
                substitutes="wordnet" if self.substitutes == "wordnet" else str(data / COUNTER_FITTED),
                similarity="minilm" if self.victim in HUB_VICTIMS else averaging_encoder(),
                target=NLI_TARGETS if self.targeted else None,
                batch_size=128,
                quiet=True,
            )
        return load_examples(folder).assign(run=str(folder.parent), **self._asdict())


def is_finished(folder):
    if not (folder / MANIFEST).exists():
        return False
    manifest = read_manifest(folder)
    return sum(1 for _ in read_records(folder)) == manifest.rows * len(manifest.settings["attacks"])


@lru_cache(maxsize=1)
def load_victim(kind, dataset, data):
    classifier = load_classifier(HUB_VICTIMS.get(kind) or victims.ensure(kind, dataset, data))
    return classifier if kind in ("cnn", "lstm") else Remembering(classifier)


def trained_cases(cheap_rows, transformer_rows):
    return [
        Case(dataset, kind, transformer_rows if kind == "bert" else cheap_rows)
        for dataset in victims.DATASETS
        for kind in victims.KINDS
    ]


# Enough rows that the victims get at least 200, or 50, of them right.
PAPER_CASES = [
    *trained_cases(270, 70),
    Case("mr", "distilbert", 60),
    Case("snli", "nli", 60),
    Case("mnli", "nli", 64),
    Case("snli", "nli", 60, targeted=True),
]
# Fewer of the longer texts, on which the baselines need thousands of queries with this table.
COUNTER_FITTED_CASES = [
    *(
        Case(dataset, kind, 15 if kind == "bert" else rows, "counter-fitted")
        for dataset, rows in [("mr", 270), ("imdb", 40), ("ag_news", 60)]
        for kind in victims.KINDS
    ),
    Case("snli", "nli", 25, "counter-fitted"),
]
