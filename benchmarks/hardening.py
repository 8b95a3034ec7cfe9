"""`harden` on a router, a filter and the small BERT, beside a control and random augmentation."""

import shutil
import string
from random import Random

import pandas as pd

from benchmarks import victims
from benchmarks.common import averaging_encoder, parser, print_table, shown
from benchmarks.everyday import estimator
from textattack_hydra import harden
from textattack_hydra.commands.hardening.variants import EDITED_SHARE
from textattack_hydra.substitutes.synonyms.wordnet import WordSwapLexicon
from textattack_hydra.substitutes.words import apply_edits, find_words

CASES = {
    "banking77": {},
    "sms": {"evade": "spam"},
    # A model this small needs far more than BERT's usual rate.
    "imdb": {"learning_rate": 1e-3, "train_batch_size": 64, "min_words": 10, "max_words": 100},
}
LONGEST_REVIEW = 150  # words. The longer ones are most of the time that training takes.
ARMS = ("default", "control", "random", "paper", "characters")
FIGURES = {
    "clean_accuracy": "clean accuracy %",
    "false_positives": "false positives %",
    "success_rate": "faults %",
}


def randomly_augmented(rows, count):
    """With as many words edited as in a variant, each by an unchecked WordNet synonym or a random slip."""
    rng, lexicon = Random(0), WordSwapLexicon()
    synonyms = {text: {slot.start: slot.substitutes for slot in lexicon.slots(text)} for text in rows["text"]}

    def changed(word, options):
        if options and rng.random() < 0.5:
            return rng.choice(options)
        at, letter = rng.randrange(len(word)), rng.choice(string.ascii_lowercase)
        head, own, tail = word[:at], word[at], word[at + 1 :]
        return head + rng.choice([tail, letter + tail, own + letter + tail, tail[:1] + own + tail[1:]])

    def edited(text):
        words = [word for word in find_words(text) if len(word.text) > 2 and rng.random() < EDITED_SHARE]
        spans = [(word.start, word.end, changed(word.text, synonyms[text].get(word.start))) for word in words]
        return apply_edits(text, spans)

    added = rows.sample(count, replace=True, random_state=0)
    return pd.concat([rows, added.assign(text=added["text"].map(edited))])


class Case:
    def __init__(self, dataset, options):
        self.out, self.file = (
            options.out / "hardening" / dataset,
            victims.training_file(dataset, options.data),
        )
        self.rows, self.held_out = pd.read_csv(self.file), options.data / dataset / "test.csv"
        if is_bert := dataset in victims.DATASETS:
            self.rows = self.rows[self.rows["text"].str.split().str.len() <= LONGEST_REVIEW]
            self.out.mkdir(parents=True, exist_ok=True)
            self.file = self.out / "train.csv"
            self.rows.to_csv(self.file, index=False)
        self.model = victims.ensure("bert", dataset, options.data) if is_bert else estimator(self.rows)
        self.options = CASES[dataset] | {"rows": options.rows, "similarity": averaging_encoder()}
        self.options |= {"metrics": (), "batch_size": 128}
        self.default = self.harden("default")

    def harden(self, name, **options):
        return harden(self.file, self.model, self.out / name, self.held_out, **self.options | options)

    def arm(self, name):
        if name == "default":
            return self.default
        # The attack on the first model is the same in every arm, so it is made once.
        if not (self.out / name).exists():
            shutil.copytree(self.out / "default" / "before", self.out / name / "before")
            shutil.copy(self.out / "default" / "hardening.json", self.out / name)
        if name == "paper":
            return self.harden(name, schedule="paper")
        if name == "control":
            return self.harden(name, share=0)
        if name == "characters":
            model = estimator(self.rows, analyzer="char_wb", ngram_range=(2, 5))
            return self.harden(name, share=0, retrained=model)
        count, file = self.default["added_rows"], self.out / "random.csv"
        randomly_augmented(self.rows, count).to_csv(file, index=False)
        trained = harden(file, self.model, self.out / "random-training", share=0, **self.options)
        return self.harden(name, share=0, retrained=trained["model"]) | {"added_rows": count}


def change(figure):
    low, high = (f"{figure['change'][end] * 100:+.1f}" for end in ("low", "high"))
    return f"{shown(figure['after'], 100)} [{low}, {high}]"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=200, help="held-out rows to attack")
    arguments.add_argument("--datasets", nargs="+", default=list(CASES), choices=CASES)
    arguments.add_argument("--arms", nargs="+", default=ARMS[:3], choices=ARMS)
    options = arguments.parse_args()
    for dataset in options.datasets:
        case = Case(dataset, options)
        changes, kinds = case.default["changes"], case.default["kinds"]
        figures = [key for key in FIGURES if key in changes]
        before = [*(changes[key] for key in figures), *kinds.values()]
        table = [["before", 0, *(shown(each["before"], 100) for each in before)]]
        for name in options.arms:
            summary = case.arm(name)
            cells = [change(summary["changes"][key]) for key in figures]
            cells += [shown(each["after"], 100) for each in summary["kinds"].values()]
            table.append([name, f"{summary['added_rows']:,}", *cells])
        print_table([dataset, "rows added", *(FIGURES[key] for key in figures), *kinds], table)


if __name__ == "__main__":
    main()
