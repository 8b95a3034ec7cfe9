"""How often the fast search finds the fewest possible edits, which are found here by enumeration."""

from itertools import combinations, islice, product

import numpy as np

from benchmarks.cases import PAPER_CASES, load_victim
from benchmarks.common import parser, print_table
from textattack_hydra.attack.referee import edit_cap
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.words import apply_edits

ATTACKS = {"fast": ["hydratext-fast:max", "hydratext-fast"], "score": ["hydratext"], "peers": ["ls"]}
MOST_TEXTS = 8000  # of one size, for one row


def true_minimum(record, slots, victim):
    """None where no flip is within the cap, or the texts to try become too many."""
    choices = [[(slot.start, slot.end, word) for word in slot.substitutes] for slot in slots]
    for size in range(1, min(edit_cap(record.words, 0.25), len(slots)) + 1):
        edit_sets = (edits for places in combinations(choices, size) for edits in product(*places))
        texts = [apply_edits(record.original, edits) for edits in islice(edit_sets, MOST_TEXTS + 1)]
        if len(texts) > MOST_TEXTS:
            return None
        if (np.argmax(victim(texts), axis=1) != victim.classes.index(record.label)).any():
            return size
    return None


def main():
    options = parser(__doc__).parse_args()
    source, rows = load_substitutes("wordnet"), []
    for case in (case for case in PAPER_CASES if case.victim in ("cnn", "lstm") and case.dataset == "mr"):
        found = {}
        for group, attacks in ATTACKS.items():
            examples = case.run(options.data, options.out, group)
            found |= {name: examples[examples["attack"] == name].set_index("row") for name in attacks}
        victim = load_victim(case.victim, case.dataset, options.data)
        minima = {
            record.row: true_minimum(record, source.slots(record.original), victim)
            for record in read_records(case.folder(options.out, "peers"))
            if record.attack == "ls" and record.status != "skipped"
        }
        minima = {row: size for row, size in minima.items() if size and size > 1}
        hits = (
            sum(side["words_changed"][row] == size for row, size in minima.items()) for side in found.values()
        )
        rows.append([f"{case.dataset}, {case.victim}", len(minima), *hits])
    totals = np.sum([row[1:] for row in rows], axis=0)
    rows.append(["all", totals[0], *(f"{hits / totals[0]:.1%}" for hits in totals[1:])])
    print_table(["", "rows that need two or more edits", *(f"`{name}`" for name in found)], rows)


if __name__ == "__main__":
    main()
