"""Typos against TextAttack's recipes and a random draw, and spam past a filter."""

from statistics import mean

import pandas as pd
from rapidfuzz.distance import OSA
from textattack.constraints import Constraint, PreTransformationConstraint

from benchmarks.common import averaging_encoder, parser, print_table
from benchmarks.everyday import later_rows, model_of
from textattack_hydra import WordSwapTypos, audit
from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import SearchResult, attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.baselines.guests.load import load_guest
from textattack_hydra.defaults import QUERY_BUDGET
from textattack_hydra.stops import Stop
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.attacked_texts import word_indices
from textattack_hydra.substitutes.kinds import slips
from textattack_hydra.substitutes.kinds.typos import WORDS_A_TYPO, mistypable_words, reads_as
from textattack_hydra.substitutes.languages.detection import languages_of
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.victim import Victim

DATA_SETS = ("banking77", "sms", "spanish", "sst2")
DRAWS = 5
TYPOS = WordSwapTypos()


def first_rows(options, name):
    return later_rows(options.data, name).head(options.sst2_rows if name == "sst2" else options.rows)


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


def held_to_our_limits(name):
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


def our_outcomes(options, name, folder, **settings):
    records = attacked(options, name, first_rows(options, name), f"typos-{folder}", edits="typos", **settings)
    return [(record.status == "success", record.queries) for record in records]


def typos(options):
    table = []
    for name in options.sets:
        model, rows = model_of(options.data, name), first_rows(options, name)
        found = {
            "ours": our_outcomes(options, name, "medium"),
            "ours, low effort": our_outcomes(options, name, "low", effort="low"),
            "ls": our_outcomes(options, name, "ls", attack="ls"),
        }
        for recipe in ("deepwordbug", "pruthi"):
            found[recipe] = list(outcomes(model, rows, held_to_our_limits(recipe)))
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
    out = options.out / "kinds" / f"{folder}-{name}-{len(rows)}"
    out.parent.mkdir(parents=True, exist_ok=True)
    if not (file := out.with_suffix(".csv")).exists():
        rows.to_csv(file, index=False)
    model = model_of(options.data, name)
    common = {"quiet": True, "similarity": averaging_encoder(), "metrics": []}
    audit(file, model, out, **common, **settings)
    return [record for record in read_records(out) if record.was_attacked]


def _figures(records):
    broke = mean(record.status == "success" for record in records)
    return f"{100 * broke:.1f}%", f"{mean(record.queries for record in records):.1f}"


def spam(options):
    rows, table = later_rows(options.data, "sms"), []
    # The ham is there to pad with: it is in the target class already, and is skipped.
    for edits in ("lookalikes", "padding", "lookalikes,padding"):
        records = attacked(options, "sms", rows, edits, edits=edits, target="ham", validator="off")
        table.append([edits, len(records), *_figures(records)])
    print_table(["edits", "spam caught", "gets past", "queries"], table)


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
    parts = {part.__name__: part for part in (patterns, typos, spam)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument("--sets", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    arguments.add_argument("--rows", type=int, default=200)
    arguments.add_argument("--sst2-rows", type=int, default=30)
    options = arguments.parse_args()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
