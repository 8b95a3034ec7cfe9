from collections import Counter

import pytest
from fake_runs import broken_by, failure, success, summarise, write_run

from textattack_hydra.evaluation.verdict import Demand, standing
from textattack_hydra.evaluation.weaknesses import by_class, fragile_words
from textattack_hydra.reporting.advice import advise
from textattack_hydra.store.run import read_run


def advice_on(folder, records, **settings):
    records = read_run(write_run(folder, records, **settings)).records
    tally = Counter(standing(each, Demand()) for each in records)
    return advise(summarise(folder), tally, by_class(records, Demand()), fragile_words(records, 12))


def test_a_few_breaks_support_no_advice(tmp_path):
    assert advice_on(tmp_path, [*map(success, range(1, 5)), failure(5, label="other")]) == []


@pytest.mark.parametrize(
    ("kind", "fix"),
    [("typos", "spelling corrector"), ("lookalikes", "NFKC"), ("synonyms", "hydratext harden")],
)
def test_the_worst_kind_class_and_word_each_get_their_fix(tmp_path, kind, fix):
    records = [broken_by(row, kind, "film", "x", label="weak") for row in range(1, 9)]
    records += [broken_by(9, "forms", "a", "A"), *map(failure, range(10, 30))]
    on_kind, on_class, on_word = advice_on(tmp_path, records, edits=["forms", kind])
    assert "broke 8 of 29 attacked rows" in on_kind.evidence
    assert fix in on_kind.fix
    assert "fails on 8 of 8 rows, against 1 of 21" in on_class.evidence
    assert (on_class.filters, on_word.filters) == ({"class": "weak"}, {"word": "film"})


def test_many_unsettled_rows_come_before_any_fix(tmp_path):
    records = [*map(success, range(1, 7)), *(failure(row, "budget spent") for row in range(7, 20))]
    assert advice_on(tmp_path, records)[0].evidence.startswith("13 of 19 rows neither broke nor held")
