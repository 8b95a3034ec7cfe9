"""Typos against TextAttack's recipes and a random draw, spam past a filter, and the cost of an audit."""

from functools import cache
from statistics import mean

import pandas as pd
from rapidfuzz.distance import OSA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from textattack.constraints import Constraint, PreTransformationConstraint

from benchmarks.common import DISTILBERT, Remembering, averaging_encoder, parser, print_table
from textattack_hydra import WordSwapTypos, audit
from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import SearchResult, attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.fast import Fast
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.slot_search import Kind, SlotSearch
from textattack_hydra.baselines.guests.load import load_guest
from textattack_hydra.defaults import QUERY_BUDGET
from textattack_hydra.networks.encoders import CosineSimilarity
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.attacked_texts import word_indices
from textattack_hydra.substitutes.kinds import slips
from textattack_hydra.substitutes.kinds.typos import WORDS_A_TYPO, mistypable_words, reads_as
from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim

DATA_SETS = ("banking77", "sms", "spanish", "sst2")
FIRST_SST2_ROW = 500
DRAWS = 5
TYPOS = WordSwapTypos()


def rows_of(options, name):
    """The later part of a test file, since the defaults were chosen on the earlier."""
    table = pd.read_csv(options.data / name / ("dev.csv" if name == "sst2" else "test.csv"))
    cut = FIRST_SST2_ROW if name == "sst2" else len(table) // 2
    return table[:cut] if options.tuning else table[cut:]


@cache
def model_of(data, name):
    if name == "sst2":
        return Remembering(load_classifier(DISTILBERT, "cpu", 32))
    table = pd.read_csv(next((data / name).glob("train.csv*")))
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(alpha=0.1, max_iter=200))
    return load_classifier(model.fit(table.text, table.label), "cpu", 32)


def first_rows(options, name):
    return rows_of(options, name).head(options.sst2_rows if name == "sst2" else options.rows)


def _original(text):
    while earlier := text.attack_attrs.get("previous_attacked_text"):
        text = earlier
    return text


class SameWords(PreTransformationConstraint):
    """The words that may get a typo, each once, until a tenth of the words have one."""

    def _get_modifiable_indices(self, current_text):
        original, done = _original(current_text), current_text.attack_attrs["modified_indices"]
        if len(done) >= TYPOS.most_edits(len(find_words(original.text))):
            return set()
        return set(word_indices(original, 0, mistypable_words(original.text))) - done - {None}


class SameSlips(Constraint):
    def _check_constraint(self, transformed_text, reference_text):
        if transformed_text.num_words != reference_text.num_words:
            return False
        (index,) = transformed_text.attack_attrs["newly_modified_indices"]
        typed, word = transformed_text.words[index].lower(), reference_text.words[index].lower()
        return typed != word and reads_as(typed, word, languages_of(reference_text.text))


def held_to_our_limits(name, model):
    """The recipe's own limits go, so that it may edit every word that we may, and as many."""
    search = load_guest(f"textattack:{name}").search
    search.attack.pre_transformation_constraints = [SameWords()]
    search.attack.constraints = [SameSlips(compare_against_original=True)]
    return search


def random_draw(referee, rng):
    slots = TYPOS.slots(referee.example.text)
    drawn = sorted(rng.sample(slots, min(referee.cap, len(slots))))
    if spans := tuple((slot.start, slot.end, rng.choice(slot.substitutes)) for slot in drawn):
        referee.note(spans, *referee.judge([referee.example.input(spans)], [len(spans)]))
    return SearchResult(Stop.CONVERGED)


def outcomes(model, rows, search, seed=0):
    """Whether it broke, and the queries, for each row that the model gets right."""
    victim = Victim.of(model, None)
    for text, label in zip(rows.text, rows.label, strict=True):
        gate = Gate(victim, QUERY_BUDGET)
        found = attack_example(Example((text,), label), Task("score"), gate, search, 1 / WORDS_A_TYPO, seed)
        if not found.criterion.skip:
            yield bool(found.edits), gate.queries


def our_search(effort):
    kinds = [Kind(TYPOS.kind, TYPOS.slots, TYPOS.most_edits)]
    return SlotSearch(Fast(effort), kinds, CosineSimilarity(averaging_encoder()))


def typos(options):
    table = []
    for name in options.sets:
        model, rows = model_of(options.data, name), first_rows(options, name)
        searches = {
            "ours": our_search("medium"),
            "ours, low effort": our_search("low"),
            **{recipe: held_to_our_limits(recipe, model) for recipe in ("deepwordbug", "pruthi")},
        }
        found = {key: list(outcomes(model, rows, search)) for key, search in searches.items()}
        found["random draw"] = [
            row for seed in range(DRAWS) for row in outcomes(model, rows, random_draw, seed)
        ]
        cells = [
            f"{100 * mean(broke for broke, _ in each):.1f}% / {mean(queries for _, queries in each):.1f}"
            for each in found.values()
        ]
        table.append([name, len(found["ours"]), *cells])
    print_table(["data", "rows", *found], table)


def attacked(options, name, rows, folder, **settings):
    out = options.out / "kinds" / f"{folder}-{name}-{len(rows)}{'-tuning' * options.tuning}"
    out.parent.mkdir(parents=True, exist_ok=True)
    if not (file := out.with_suffix(".csv")).exists():
        rows.to_csv(file, index=False)
    model = model_of(options.data, name)
    common = {"quiet": True, "similarity": averaging_encoder(), "metrics": []}
    audit(file, model, out, attack="hydratext-fast", **common, **settings)
    return [record for record in read_records(out) if record.was_attacked]


def _figures(records):
    broke = mean(record.status == "success" for record in records)
    return f"{100 * broke:.1f}%", f"{mean(record.queries for record in records):.1f}"


def spam(options):
    rows, table = rows_of(options, "sms"), []
    # The ham is there to pad with: it is in the target class already, and is skipped.
    for edits in ("lookalikes", "padding", "lookalikes,padding"):
        records = attacked(options, "sms", rows, edits, edits=edits, target="ham", validator="off")
        table.append([edits, len(records), *_figures(records)])
    print_table(["edits", "spam caught", "gets past", "queries"], table)


def cost(options):
    table = []
    for name in [name for name in options.sets if name != "spanish"]:
        rows = first_rows(options, name)
        alone = attacked(options, name, rows, "synonyms", edits="synonyms")
        default = attacked(options, name, rows, "default")
        ratio = sum(record.queries for record in default) / sum(record.queries for record in alone)
        table.append([name, len(default), *_figures(alone), *_figures(default), f"{ratio:.2f}"])
    print_table(["data", "rows", "synonyms break", "queries", "default breaks", "queries", "ratio"], table)


def patterns(options):
    """How many of the slips that people made follow one of our patterns, and how many our limits admit."""
    pairs = pd.read_csv(options.data / "typos/toefl-spell.csv", keep_default_na=False).map(str.lower).values
    single = [(word, typed) for word, typed in pairs if OSA.distance(word, typed) == 1]

    def made(word):
        keys = (*slips.wrong_key(word, "en"), *slips.extra_key(word, "en"))
        return {
            *slips.dropped(word),
            *slips.swapped(word),
            *slips.doubled(word),
            *slips.misspellings(word),
            *keys,
        }

    shares = [
        mean(typed in made(word) for word, typed in single),
        mean(reads_as(typed, word, ("en",)) for word, typed in single),
        mean(typed in TYPOS.substitutes_at(word, 0) for word, typed in single),
    ]
    header = ["misspellings", "one slip", "of a pattern", "within the limits", "among those offered"]
    print_table(header, [[len(pairs), len(single), *(f"{share:.0%}" for share in shares)]])


def main():
    parts = {part.__name__: part for part in (patterns, typos, spam, cost)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument("--sets", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    arguments.add_argument("--rows", type=int, default=200)
    arguments.add_argument("--sst2-rows", type=int, default=30)
    arguments.add_argument(
        "--tuning", action="store_true", help="use the rows that the defaults were chosen on"
    )
    options = arguments.parse_args()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
