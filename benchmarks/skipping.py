"""Queries of the printed Algorithm 1, and of its literal form with a cache, on DistilBERT and SST-2."""

from functools import cache, partial
from itertools import islice

import numpy as np

from benchmarks.common import DISTILBERT, FILES, Remembering, parser, print_table
from benchmarks.literal import algorithm_1
from textattack_hydra.attack.algorithms import printed
from textattack_hydra.attack.criterion import Task
from textattack_hydra.attack.engine import attack_example
from textattack_hydra.attack.example import Example
from textattack_hydra.attack.gate import Gate
from textattack_hydra.attack.slot_search import Kind, SlotSearch
from textattack_hydra.defaults import MAX_MODIFICATION_RATE, QUERY_BUDGET
from textattack_hydra.evolution.hydra import GENERATIONS
from textattack_hydra.networks.encoders import CosineSimilarity, load_encoder
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.scheduling.pool import Pool
from textattack_hydra.stops import Stop
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim


def literal(problem, rng):
    f1 = cache(lambda solution: problem.evaluate([solution])[0].f1)
    similarity = cache(lambda solution: problem.similarity([solution])[0])
    return problem.result(Stop.CONVERGED, algorithm_1(problem.sizes, f1, similarity, rng, GENERATIONS)[1])


def attack_both_ways(victim, source, pool, mode, row):
    """Both see the very same scores and similarities, which batches of another shape would move a little."""
    cosine, known = CosineSimilarity("minilm", embed=pool.share(load_encoder("minilm").embed)), {}

    def similarity(original, texts):
        if fresh := [text for text in texts if text not in known]:
            known.update(zip(fresh, cosine(original, fresh), strict=True))
        return [known[text] for text in texts]

    def attack(algorithm):
        gate, search = (
            Gate(victim, QUERY_BUDGET, route=pool.share),
            SlotSearch(algorithm, [Kind(source.kind, source.slots, source.most_edits)], similarity),
        )
        example = Example(row.texts, row.label)
        return attack_example(example, Task(mode), gate, search, MAX_MODIFICATION_RATE, 0), gate.queries

    return attack(literal), attack(printed)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=100)
    arguments.add_argument("--substitutes", default="wordnet")
    arguments.add_argument("--modes", nargs="+", default=["score", "decision"])
    options = arguments.parse_args()
    pool, table = Pool(), []
    parts = Victim.of(Remembering(load_classifier(DISTILBERT))), load_substitutes(options.substitutes), pool
    for mode in options.modes:
        pool.finished = []
        for row in islice(open_rows(options.data / FILES["sst2"]), options.rows):
            pool.start(partial(attack_both_ways, *parts, mode, row))
        while len(pool):
            pool.step()
        pairs = [pair for pair in pool.finished if not pair[0][0].criterion.skip]
        queries = np.array([[spent for _, spent in pair] for pair in pairs])
        broken = [bool(ours.edits) for _, (ours, _) in pairs]
        same = sum(theirs.edits == ours.edits for (theirs, _), (ours, _) in pairs)
        ratios = (f"{np.divide(*rows.sum(axis=0)):.2f}x" for rows in (queries, queries[broken]))
        table.append([mode, f"{same} of {len(pairs)}", *queries.sum(axis=0), *ratios])
    print_table(["mode", "same answer", "literal", "`hydratext`", "ratio", "on broken rows"], table)


if __name__ == "__main__":
    main()
