"""How often the fast search finds the fewest possible edits, which are found here by enumeration."""

from itertools import combinations, islice, product

import numpy as np

from benchmarks.cases import CASES, load_victim, parse_options, read, run_folder, run_groups, shared_by
from benchmarks.common import print_table
from textattack_hydra.attack.referee import edit_cap
from textattack_hydra.store.records import read_records
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.words import apply_edits

GROUPS = ["peers", "hydratext", "learning", "fast"]
ATTACKS = ["hydratext-fast:learn", "hydratext-fast", "hydratext", "ls"]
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
    options = parse_options(__doc__, GROUPS)
    run_groups(options)
    examples, rows = shared_by(ATTACKS, read(GROUPS, options.out)), []
    for case in (case for case in CASES if case.data == "mr" and case.victim != "bert"):
        title = f"{case.data}, {case.model}"
        found = examples[examples["run"] == title].pivot_table("words_changed", "row", "attack", dropna=False)
        victim = load_victim(case.victim, case.data, options.data, options.out)
        source = load_substitutes(case.substitutes_in(options.data))
        minima = {
            record.row: true_minimum(record, source.slots(record.original), victim)
            for record in read_records(run_folder("peers", case, options.out))
            if record.attack == "ls" and record.row in found.index
        }
        minima = {row: size for row, size in minima.items() if size and size > 1}
        hits = (sum(found[name][row] == size for row, size in minima.items()) for name in ATTACKS)
        rows.append([title, len(minima), *hits])
    totals = np.sum([row[1:] for row in rows], axis=0)
    rows.append(["all", totals[0], *(f"{hits / totals[0]:.1%}" for hits in totals[1:])])
    print_table(["", "rows that need two or more edits", *(f"`{name}`" for name in ATTACKS)], rows)


if __name__ == "__main__":
    main()
