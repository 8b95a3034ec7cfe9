"""Score the sources against the human judgements of SWORDS, and refit the contextual source's weights.

    python benchmarks/swords.py swords-v1.1_dev.json.gz [--refit]

SWORDS is by Lee, Donahue, Jia, Iyabor and Liang (2021), under CC BY 3.0 US: https://github.com/p-lambda/swords
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lemminflect
import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from textattack_hydra.substitutes.editable import editable_words
from textattack_hydra.substitutes.synonyms.contextual import (
    DEFAULT_STRICTNESS,
    WEIGHTS_FILE,
    Features,
    WordSwapContextual,
    rate,
)
from textattack_hydra.substitutes.synonyms.wordnet import WordSwapLexicon

FOLDS = 10
STRICTNESSES = (0, DEFAULT_STRICTNESS, 0.6, 0.7, 0.8)
ACCEPTED_AT_DEFAULT = 0.565  # the default keeps as much as it can while this share is accepted
UNJUDGED_WEIGHT = 0.3  # nobody thought of these, so they count as weak refusals
CREDIT = "Fitted to the development set of SWORDS v1.1 (Lee et al. 2021, CC BY 3.0 US)."


class Target(NamedTuple):
    text: str
    offset: int
    part: str
    approval: dict[str, float]  # by lemma: the share of yes among the judges who were sure


class Score(NamedTuple):
    accepted: float
    covered: float
    judged: float
    proposals: float


Described = tuple[Target, dict[str, Features]]


def read_targets(path: Path) -> list[Target]:
    swords = json.loads(gzip.decompress(path.read_bytes()))
    approval: dict[str, dict[str, float]] = defaultdict(dict)
    for key, entry in swords["substitutes"].items():
        if sure := [label == "TRUE" for label in swords["substitute_labels"][key] if label != "UNSURE"]:
            approval[entry["target_id"]][entry["substitute"].lower()] = sum(sure) / len(sure)
    return [
        Target(
            swords["contexts"][target["context_id"]]["context"],
            target["offset"],
            target["pos"],
            approval[key],
        )
        for key, target in swords["targets"].items()
    ]


@cache
def lemma(word: str, part: str) -> str:
    return next(iter(lemminflect.getLemma(word.lower(), part)), word)


def score(targets: Sequence[Target], proposals: Iterable[Iterable[str]]) -> Score:
    proposed = judged = accepted = covered = 0
    for target, words in zip(targets, proposals, strict=True):
        lemmas = {lemma(word, target.part) for word in words}
        verdicts = [target.approval[word] >= 0.5 for word in lemmas & target.approval.keys()]
        proposed += len(lemmas)
        judged += len(verdicts)
        accepted += sum(verdicts)
        covered += any(verdicts)
    return Score(
        accepted / max(judged, 1), covered / len(targets), judged / max(proposed, 1), proposed / len(targets)
    )


def describe(source: WordSwapContextual, target: Target) -> Described:
    words = [word for word in editable_words(target.text) if word.start == target.offset]
    return target, source.describe(target.text, words)[0] if words else {}


def kept(ratings: Iterable[dict[str, float]], strictness: float) -> list[list[str]]:
    return [[word for word, rating in rated.items() if rating >= strictness] for rated in ratings]


def fit(described: Sequence[Described]) -> dict[str, float]:
    """Logistic regression on the judges' answers, then the offset that places the default strictness."""
    pairs = [(target, *pair) for target, candidates in described for pair in candidates.items()]
    names = sorted({name for *_, features in pairs for name in features})
    values = np.array([[features.get(name, 0) for name in names] for *_, features in pairs], dtype=float)
    approval = np.array([target.approval.get(lemma(word, target.part), np.nan) for target, word, _ in pairs])
    yes, no = np.nan_to_num(approval), np.nan_to_num(1 - approval, nan=UNJUDGED_WEIGHT)
    scaled = (values - values.mean(0)) / values.std(0)
    model = LogisticRegression(alpha=3.3333333333333335).fit(
        np.vstack([scaled, scaled]), np.repeat([1, 0], len(pairs)), sample_weight=np.concatenate([yes, no])
    )
    weights = dict(zip(names, (model.coef_[0] / values.std(0)).tolist(), strict=True)) | {"offset": 0.0}

    targets = [target for target, _ in described]
    ratings = [rate(candidates, weights) for _, candidates in described]
    cuts = np.quantile([rating for rated in ratings for rating in rated.values()], np.linspace(0, 0.99, 199))
    cut = next(cut for cut in cuts if score(targets, kept(ratings, cut)).accepted >= ACCEPTED_AT_DEFAULT)
    return weights | {"offset": float(logit(DEFAULT_STRICTNESS) - logit(cut))}


def held_out_ratings(described: Sequence[Described]) -> list[dict[str, float]]:
    """Each target's ratings, by weights and an offset that were fitted without it."""
    ratings = {}
    for training, held_out in KFold(FOLDS, shuffle=True, random_state=0).split(described):
        weights = fit([described[index] for index in training])
        ratings |= {index: rate(described[index][1], weights) for index in held_out}
    return [ratings[index] for index in range(len(described))]


def print_row(name: str, result: Score) -> None:
    accepted, covered, judged, proposals = result
    print(f"| {name} | {accepted:.1%} | {covered:.1%} | {judged:.1%} | {proposals:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("swords", type=Path, help="a lemmatised SWORDS v1.1 split, as .json.gz")
    parser.add_argument("--refit", action="store_true", help="first overwrite the package's weights")
    arguments = parser.parse_args()
    targets = read_targets(arguments.swords)
    contextual = WordSwapContextual()
    described = [describe(contextual, target) for target in targets]
    if arguments.refit:
        weights = {name: round(weight, 4) for name, weight in fit(described).items()}
        WEIGHTS_FILE.write_text(json.dumps({"credit": CREDIT, "weights": weights}, indent=2) + "\n")

    print("| source | accepted | covered | judged | proposals a target |\n|---|---|---|---|---|")
    for name, source in (("wordnet", WordSwapLexicon()), ("contextual, shipped weights", contextual)):
        print_row(name, score(targets, (source.substitutes_at(each.text, each.offset) for each in targets)))
    ratings = held_out_ratings(described)
    for strictness in STRICTNESSES:
        print_row(
            f"contextual, cross-validated, strictness {strictness}", score(targets, kept(ratings, strictness))
        )


if __name__ == "__main__":
    main()
