"""Time outside the victim and the encoder: for an ordinary example, and as the text grows."""

import tracemalloc
from contextlib import suppress
from itertools import islice

from benchmarks.common import COUNTER_FITTED, DISTILBERT, FILES, Stopwatch, parser, print_table, timed
from textattack_hydra import HydraText
from textattack_hydra.errors import VictimError
from textattack_hydra.networks.encoders import CosineSimilarity, load_encoder
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.words import find_words
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim

EXAMPLES = 8


def searches(rows, table):
    classifier, lines = load_classifier(DISTILBERT), []
    for search, mode in [("paper", "score"), ("fast", "score"), ("fast", "decision")]:
        model, encoder = Stopwatch(classifier), Stopwatch(load_encoder("minilm").embed)
        similarity = CosineSimilarity("minilm", embed=encoder)
        victim = Victim.of(model, classifier.classes)
        attack = HydraText.build(victim, mode, substitutes=table, similarity=similarity, search=search)
        seconds = sum(timed(attack.attack, row.texts[0], row.label)[0] for row in rows)
        own = seconds - model.seconds - encoder.seconds
        lines.append([search, mode, f"{own / len(rows):.3f}", f"{own / seconds:.1%}"])
    print_table(["search", "mode", "own seconds an example", "share of the run"], lines)


def until_first_query(attack, text):
    """Seconds and peak bytes. The victim stops the attack at the first edited text."""

    def start():
        with suppress(VictimError):
            attack.attack(text, 1)

    seconds = timed(start)[0]
    tracemalloc.start()
    start()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def growth(words, table):
    texts = [" ".join(words[:100]), " ".join(words[100:300]), " ".join(words[300:2300])]
    scores = dict.fromkeys(texts, (0.1, 0.9))
    lines = []
    for search, source in [("paper", table), ("fast", table), ("paper", "wordnet"), ("paper", "contextual")]:
        attack = HydraText.build(
            lambda batch: [scores[text] for text in batch], substitutes=source, search=search
        )
        _, short, long = (until_first_query(attack, text) for text in texts)  # the first warms up
        ratios = (f"{large / small:.1f}x" for small, large in zip(short, long, strict=True))
        lines.append([search, source if isinstance(source, str) else "a table", f"{short[0]:.3f}", *ratios])
    print_table(
        ["search", "substitutes", "seconds for 200 words", "time for 2,000", "memory for 2,000"], lines
    )


def main():
    data = parser(__doc__).parse_args().data
    table, contextual = load_substitutes(data / COUNTER_FITTED), load_substitutes("contextual")
    ordinary = (row for row in open_rows(data / FILES["sst2"]) if 18 <= len(find_words(row.texts[0])) <= 22)
    first, *rows = islice(ordinary, EXAMPLES + 1)
    searches(rows, table)
    growth(
        " ".join(row.texts[0] for row in islice(open_rows(data / "imdb/test-long.csv"), 20)).split(), table
    )
    contextual.slots(first.texts[0])
    seconds = sum(timed(contextual.slots, row.texts[0])[0] for row in rows)
    print(f"Contextual substitutes: {seconds / len(rows):.3f} s for a 20-word text.")


if __name__ == "__main__":
    main()
