"""Queries of `hydratext` beside the literal Algorithm 1 with a cache, on DistilBERT and SST-2."""

from functools import cache, partial
from itertools import islice

import numpy as np
from textattack.attack_results import SkippedAttackResult

from benchmarks.common import DISTILBERT, FILES, Remembering, parser, print_table
from benchmarks.literal import algorithm_1
from textattack_hydra import HydraText, HydraTextSearch
from textattack_hydra.plugin.search import Finding
from textattack_hydra.runs.pool import Pool
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.similarity import CosineSimilarity, load_encoder
from textattack_hydra.victims.load import load_classifier
from textattack_hydra.victims.victim import Victim


class LiteralSearch(HydraTextSearch):
    def search(self, problem, rng):
        f1 = cache(lambda solution: problem.evaluate([solution])[0].f1)
        similarity = cache(lambda solution: problem.similarity([solution])[0])
        return Finding(algorithm_1(problem.sizes, f1, similarity, rng, self.generations)[1], "converged")


def attack_both_ways(victim, source, encode, mode, row):
    """Both see the very same scores and similarities, which batches of another shape would move a little."""
    cosine, known = CosineSimilarity("minilm", embed=encode), {}

    def similarity(original, texts):
        if fresh := [text for text in texts if text not in known]:
            known.update(zip(fresh, cosine(original, fresh), strict=True))
        return [known[text] for text in texts]

    ours = HydraText.build(victim, mode, substitutes=source, similarity=similarity, seed=0)
    literal = HydraText(ours.goal_function, [], source, LiteralSearch(similarity, seed=0))
    return [attack.attack(row.texts[0], row.label) for attack in (literal, ours)]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=100)
    arguments.add_argument("--substitutes", default="wordnet")
    arguments.add_argument("--modes", nargs="+", default=["score", "decision"])
    options = arguments.parse_args()
    pool, table = Pool(), []
    victim = Victim(Remembering(load_classifier(DISTILBERT))).through(pool.share)
    victim.gives_scores = True  # a run would learn this from its checks
    parts = victim, load_substitutes(options.substitutes), pool.share(load_encoder("minilm").embed)
    for mode in options.modes:
        pool.finished = []
        for row in islice(open_rows(options.data / FILES["sst2"]), options.rows):
            pool.start(partial(attack_both_ways, *parts, mode, row))
        while len(pool):
            pool.step()
        pairs = [pair for pair in pool.finished if not isinstance(pair[0], SkippedAttackResult)]
        queries = np.array([[result.num_queries for result in pair] for pair in pairs])
        broken = [bool(ours.edits) for _, ours in pairs]
        same = sum(literal.edits == ours.edits for literal, ours in pairs)
        ratios = (f"{np.divide(*rows.sum(axis=0)):.2f}x" for rows in (queries, queries[broken]))
        table.append([mode, f"{same} of {len(pairs)}", *queries.sum(axis=0), *ratios])
    print_table(["mode", "same answer", "literal", "`hydratext`", "ratio", "on broken rows"], table)


if __name__ == "__main__":
    main()
