"""What each source of substitutes does to an attack, ten examples drawn at random, and grammar errors."""

from itertools import chain
from random import Random

from benchmarks import victims
from benchmarks.common import COUNTER_FITTED, FILES, parser, print_table, shown
from benchmarks.everyday import TRANSFORMERS
from textattack_hydra import compare
from textattack_hydra.evaluation.grammar import HARPER_FORM_RULES, open_checker
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.words import apply_edits

FIGURES = [("success_rate", 100, 1), ("modification_rate", 100, 1), ("similarity", 1, 3)]
GRAMMAR_TEXTS = 500


def attack(options, dataset, model, name, **settings):
    folder = options.out / "sources" / f"{dataset}-{name}"
    summary = compare(options.data / FILES[dataset], model, folder, "hydratext-fast", quiet=True, **settings)
    successes = [record for record in read_records(folder) if record.status == "success"]
    return summary["attacks"]["hydratext-fast"], sorted(successes, key=lambda record: record.row)


def marked(record):
    edits = [(e["start"], e["end"], f"~~{e['original']}~~ **{e['substitute']}**") for e in record.edits]
    return " / ".join(filter(None, [record.context, apply_edits(record.original, edits)])).strip()


def print_grammar(name, records):
    with open_checker("harper") as checker:

        def errors(text):
            return sum(rule in HARPER_FORM_RULES for rule in checker.errors(text))

        worse = [record for record in records if errors(record.adversarial) > errors(record.original)]
    print(f"{len(worse)} of {len(records)} {name} texts gain an agreement, inflection or a/an error.")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=100)
    options = arguments.parse_args()
    sources = {
        "counter-fitted": {"substitutes": str(options.data / COUNTER_FITTED)},
        "wordnet": {"substitutes": "wordnet"},
        "contextual": {"substitutes": "contextual"},
        "contextual-0.7": {"substitutes": "contextual", "strictness": 0.7},
    }
    rows, found = [], {name: {} for name in sources}
    for dataset, model in TRANSFORMERS.items():
        for name, source in sources.items():
            metrics = ["similarity", "perplexity"]
            figures, successes = attack(
                options, dataset, model, name, rows=options.rows, metrics=metrics, **source
            )
            cells = [shown(figures[key], *units) for key, *units in FIGURES]
            perplexity = " to ".join(
                shown(figures[key], 1, 0) for key in ("original_perplexity", "perplexity")
            )
            rows.append([dataset, name, figures["counts"]["attacked"], *cells, perplexity])
            found[name][dataset] = successes
    print_table(["data", "source", "rows", "success %", "words %", "similarity", "perplexity"], rows)
    contextual = found["contextual"]
    drawn = [record for successes in contextual.values() for record in Random(0).sample(successes, 5)]
    print_table(
        ["text", "before", "after"],
        [[marked(record), record.label.lower(), record.adversarial_label.lower()] for record in drawn],
    )
    _, more = attack(
        options, "mr", victims.ensure("cnn", "mr", options.data), "contextual", **sources["contextual"]
    )
    print_grammar("counter-fitted", list(chain(*found["counter-fitted"].values())))  # the checker's control
    print_grammar("contextual", [*contextual["sst2"], *contextual["snli"], *more][:GRAMMAR_TEXTS])


if __name__ == "__main__":
    main()
