import json

import pytest

from textattack_hydra.errors import SetupError
from toys import ROWS, praise


def three_classes(texts):
    return [[0.5, praise(text) + 0.1, 0.2] for text in texts]


def test_the_search_seed_changes_the_search_and_neither_rows_nor_targets(attack_rows):
    rows = [(f"{text} {number}", label) for number in range(4) for text, label in ROWS[:2]]
    options = {"classes": ["negative", "positive", "mixed"], "target": {"positive": "negative|mixed"}}

    def run(out, **seeds):
        return attack_rows(
            three_classes, rows, out=out, budget=40, min_words=1, per_class=6, **options, **seeds
        )

    plain, same, other = run("a", seed=3), run("b", seed=3, search_seed=3), run("c", seed=3, search_seed=0)
    assert plain == same != other
    assert [(r["row"], r["target"]) for r in plain] == [(r["row"], r["target"]) for r in other]
    assert {record["target"] for record in plain} == {"negative", "mixed"}


def test_a_folder_from_before_the_option_resumes_only_without_it(attack_rows, tmp_path):
    records, path = attack_rows(), tmp_path / "out" / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["settings"]["search_seed"]
    path.write_text(json.dumps(manifest))
    with pytest.raises(SetupError, match="--search-seed was None and is now 1"):
        attack_rows(search_seed=1)
    assert attack_rows() == records
