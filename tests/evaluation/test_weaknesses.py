from fake_runs import broken_by, error, failure, misclassified, record, success, write_run

from textattack_hydra.evaluation.verdict import Demand
from textattack_hydra.evaluation.weaknesses import by_class, fragile_words, weaker_than_the_rest
from textattack_hydra.store.run import read_run


def read(folder, records):
    return read_run(write_run(folder, records)).records


def classes_of(folder, counts):
    """`counts` maps each class to its broken rows and its held rows."""
    rows = [
        (make, name)
        for name, (broken, held) in counts.items()
        for make in [success] * broken + [failure] * held
    ]
    records = [make(row, label=name) for row, (make, name) in enumerate(rows, 1)]
    return by_class(read(folder, records), Demand())


def test_classes_leave_out_bad_rows_and_the_targets_own(tmp_path):
    records = [failure(1, label="negative"), success(2), misclassified(3), error(4, "bad row", label="-1")]
    records.append(record(5, "skipped", "already at target", label="ham", target="ham"))
    classes = by_class(read(tmp_path, records), Demand())
    found = [(each.name, each.failed, each.turned_into) for each in classes]
    assert found == [("positive", 2, "negative"), ("negative", 0, None)]


def test_one_unlucky_row_does_not_lead_the_classes(tmp_path):
    classes = classes_of(tmp_path, {"a": (1, 0), "b": (3, 9), "c": (9, 3)})
    assert [each.name for each in classes] == ["c", "b", "a"]


def test_a_class_is_weaker_only_beyond_chance(tmp_path):
    assert weaker_than_the_rest(classes_of(tmp_path, {"a": (7, 3), "b": (4, 6)})) == []
    assert weaker_than_the_rest(classes_of(tmp_path, {"a": (20, 0)})) == []
    [weak] = weaker_than_the_rest(classes_of(tmp_path, {"a": (9, 1), "b": (4, 26)}))
    assert weak.name == "a"


def test_a_row_counts_under_each_of_its_labels(tmp_path):
    records = read(tmp_path, [success(1, label="a | b"), failure(2, label="b"), failure(3, label="(none)")])
    rows = {each.name: each.settled for each in by_class(records, Demand(), multi_label=True)}
    assert rows == {"a": 1, "b": 2, "(none)": 1}
    assert by_class(records, Demand())[0].name == "a | b"


def test_a_fragile_word_recurs_and_counts_once_a_row_in_any_case(tmp_path):
    records = [
        success(1, original="Good , good and fine", swaps={"Good": "Nice", "good": "nice", "fine": "okay"}),
        *(success(row, swaps={"good": "decent"}) for row in (2, 3)),
        *(broken_by(row, "padding", "", " Thanks.") for row in (4, 5, 6)),
    ]
    [word] = fragile_words(read(tmp_path, records), limit=5)
    assert (word.word, word.rows, word.alone) == ("good", 3, 2)
    assert word.substitutes == {"nice": 1, "decent": 2}
