"""Floors and samples that go by class, and the summary for a pull request."""

from collections import Counter

import pytest
from markdown_it import MarkdownIt

from textattack_hydra import audit
from textattack_hydra.reporting.markdown import as_text
from textattack_hydra.runs.rows import open_rows
from textattack_hydra.runs.sample import Sample
from textattack_hydra.runs.settings import Settings
from toys import TOY_OPTIONS, breaking, holding, on_edits, toy_labels, toy_scores

STURDY = [(f"good, great and lovely film {n}", "positive") for n in range(30)]
HOSTILE = "<img src=x> | **b** [a](http://x.invalid) `c` ~~d~~ &amp; \\| @all #12 www.x.invalid\n# e"


def sample_of(data, **options):
    return Sample(open_rows(data), Settings.of(data, None, None, **options))


def test_a_small_class_that_breaks_fails_its_floor(gate):
    verdict = gate(rows=breaking(3) + holding(37), fail_under=0.9, class_fail_under=0.5)
    assert (verdict["outcome"], verdict["failing_classes"]) == ("weak", ["positive"])


def test_a_floor_for_each_class_needs_evidence(tmp_path):
    rows = STURDY + holding(3)

    def outcome(out, model=toy_scores, **options):
        options = TOY_OPTIONS | {"classes": ["negative", "positive"]} | options
        return audit(rows, model, tmp_path / out, class_fail_under=0.7, **options)["verdict"]["outcome"]

    assert outcome("whole") == "passed"
    assert outcome("small class in full", per_class=20) == "passed"
    assert outcome("too few", per_class=4) == "broken"
    assert outcome("unanswered", on_edits(None, rows=rows)) == "broken"


def test_a_class_that_was_not_drawn_cannot_pass(tmp_path):
    verdict = audit(STURDY + holding(1), toy_labels, tmp_path, rows=1, class_fail_under=0.1, **TOY_OPTIONS)
    assert verdict["verdict"]["outcome"] == "broken"
    assert "no such row" in verdict["verdict"]["reason"]


@pytest.mark.parametrize("seed", range(5))
def test_an_even_sample_is_part_of_a_larger_one(seed):
    rows = breaking(3) + holding(50) + [("a little film", "NEG")] * 9
    small, large = (sample_of(rows, per_class=n, seed=seed, label_map={"neg": "negative"}) for n in (5, 9))
    assert Counter(row.label == "positive" for row in small) == {True: 3, False: 5}
    assert set(small) < set(large)


def test_the_verdict_on_an_even_sample_says_so(gate):
    assert "not the file's own mix" in gate(per_class=4)["reason"]


def test_a_narrowed_sample_is_drawn_again_and_keeps_its_probe():
    sample = sample_of(breaking(20) + holding(80), rows=10)
    sample.narrow(lambda row: row.label == "positive")
    assert ([row.label for row in sample], len(sample), sample.eligible) == (["positive"] * 10, 10, 20)
    assert {row.label for row in sample.probe} == {"positive", "negative"}
    assert len(list(sample.with_further(999))) == 100
    assert len(list(sample.with_further(7))) == len(sample) + 7


def test_a_filter_gains_nothing_by_missing_rows(gate):
    rows = STURDY + [("a little film", "positive")] * 10
    verdict = gate(rows=rows, fail_under=0.9, evade="positive", classes=["negative", "positive"])
    assert verdict["outcome"] == "weak"
    assert "10 missed already" in verdict["reason"]


def test_users_text_stays_text_in_markdown(gate, tmp_path):
    reader = MarkdownIt().enable(["table", "strikethrough"])
    tokens = reader.parse(f"| a |\n| --- |\n| {as_text(HOSTILE)} |")
    (shown,) = [token.children for token in tokens if token.type == "inline"][1]
    assert shown.content.replace("\u2060", "") == HOSTILE.replace("\n", " ")
    gate(rows=[(f"a good {HOSTILE}", "positive"), *holding(3)])
    page = reader.render((tmp_path / "out/summary.md").read_text())
    assert "&lt;img" in page
    assert not any(markup in page for markup in ("<img", "<a ", "<code", "@all"))
