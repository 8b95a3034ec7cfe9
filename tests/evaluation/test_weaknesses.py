import pytest
from fake_runs import error, failure, misclassified, success, summarise, write_run

from textattack_hydra.evaluation.metrics import load_examples
from textattack_hydra.evaluation.weaknesses import by_class, fragile_words
from textattack_hydra.reporting.wording import headline, percent
from textattack_hydra.store.run import read_run


@pytest.mark.parametrize(
    ("records", "title"),
    [
        ([success(1), failure(2)], "broke 50% of correct predictions"),
        ([failure(1)], "No attack succeeded"),
        ([misclassified(1), error(2)], "No row was attacked"),
        ([failure(1, "no substitutes")], "untested"),
        ([success(1), failure(2, "timed out"), failure(3, "timed out")], "untested"),
    ],
)
def test_the_verdict_claims_only_what_the_run_showed(tmp_path, records, title):
    figures = summarise(write_run(tmp_path, records))["attacks"]["hydratext"]
    assert title in headline(figures, load_examples(tmp_path), labelled=True).title


def test_rounding_never_turns_some_into_none_or_most_into_all():
    shares = [0, 0.001, 0.005, 0.5, 0.996, 1]
    assert [percent(each, 0) for each in shares] == ["0%", "under 1%", "under 1%", "50%", "over 99%", "100%"]


def test_classes_come_weakest_first_without_bad_rows(tmp_path):
    records = [failure(1, label="negative"), success(2), misclassified(3), error(4, "bad row", label="-1")]
    found = [
        (each["name"], each["clean_accuracy"]["value"], each["turned_into"])
        for each in by_class(load_examples(write_run(tmp_path, records)))
    ]
    assert found == [("positive", 0.5, "negative"), ("negative", 1, None)]


def test_a_fragile_word_counts_once_a_row_in_any_case(tmp_path):
    records = [
        success(1, original="Good , good and fine", swaps={"Good": "Nice", "good": "nice", "fine": "okay"}),
        success(2, swaps={"good": "decent"}),
    ]
    [word] = fragile_words(read_run(write_run(tmp_path, records)).records, limit=1)
    assert (word.word, word.rows, word.alone) == ("good", 2, 1)
    assert word.substitutes == {"nice": 1, "decent": 1}
