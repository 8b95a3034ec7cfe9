import json

import pytest
from fake_runs import failure, misclassified, success, write_run

from textattack_hydra.commands.review import read_review, write_review
from textattack_hydra.errors import SetupError
from textattack_hydra.files.tables import open_table, write_table

HEADER = ["item", "text", "class", "naturality"]


def broken(row, attack="hydratext", word="decent", **fields):
    return success(row, original=f"good film {row}", swaps={"good": word}, attack=attack, **fields)


def unbroken(row, attack="hydratext"):
    return failure(row, original=f"good film {row}", attack=attack)


@pytest.fixture
def run(tmp_path):
    """Four of eight attacked rows are broken."""
    records = [*map(broken, range(1, 5)), *map(unbroken, range(5, 9)), misclassified(9)]
    return write_run(tmp_path / "run", records)


@pytest.fixture
def sheet(run, tmp_path):
    return write_review([run], tmp_path / "review")


def lines(sheet):
    return list(open_table(sheet, HEADER))


def filled(sheet, name, answers, otherwise=("positive", 5), change=list):
    """A rater's copy. `answers` gives the class and naturality of `decent film 1`, `decent film 2`..."""
    by_text = {f"decent film {row}": answer for row, answer in enumerate(answers, 1)}
    rows = [
        line | dict(zip(HEADER[2:], by_text.get(line["text"], otherwise), strict=True))
        for line in lines(sheet)
    ]
    write_table(sheet.parent / name, HEADER, change(rows))
    return sheet.parent / name


def test_the_sheet_mixes_successes_with_other_rows_originals_and_gives_nothing_away(sheet):
    texts = [line["text"] for line in lines(sheet)]
    assert sorted(texts) == [f"{'decent' if row < 5 else 'good'} film {row}" for row in range(1, 9)]
    assert [text[0] for text in texts] not in (list("ddddgggg"), list("ggggdddd"))
    assert list(lines(sheet)[0]) == HEADER
    assert not any(word in sheet.read_text("utf-8") for word in ("hydratext", "positive", "original"))
    assert "negative, positive" in (sheet.parent / "instructions.txt").read_text()


def test_the_seed_alone_decides_the_sample_and_its_order(run, tmp_path):
    sheets = [write_review([run], tmp_path / name, 2, seed) for name, seed in (("a", 1), ("b", 1), ("c", 2))]
    first, again, other = ([line["text"] for line in lines(sheet)] for sheet in sheets)
    assert len(first) == 4
    assert first == again != other


def test_attacks_are_judged_on_the_same_rows_and_equal_texts_once(tmp_path):
    rows = range(1, 21)
    first = write_run(tmp_path / "a", [*map(broken, rows), *(broken(row, "pso", "fine") for row in rows)])
    second = write_run(tmp_path / "b", list(map(broken, rows)))
    sheet = write_review([first, second], tmp_path / "review", 3)
    groups = json.loads((sheet.parent / "key.json").read_text())["groups"]
    assert [group["name"] for group in groups] == [
        f"hydratext ({first})",
        "pso",
        f"hydratext ({second})",
        "originals",
    ]
    assert len({tuple(entry["id"] for entry in group["entries"]) for group in groups[:3]}) == 1
    assert len(lines(sheet)) == 9


def test_a_pair_shows_its_context_and_a_formula_stays_text(tmp_path):
    run = write_run(
        tmp_path / "run", [success(1, original="=1+1 great", swaps={"great": "big"}, context="@a")]
    )
    sheet = write_review([run], tmp_path / "review")
    assert {(line["context"], line["text"]) for line in lines(sheet)} == {
        ("'@a", "'=1+1 big"),
        ("'@a", "'=1+1 great"),
    }
    assert read_review(sheet.parent, [filled(sheet, "a.csv", [])]).groups["hydratext"].validity["value"] == 1


def test_a_sheet_is_never_overwritten(run, sheet):
    sheet.write_text("filled")
    with pytest.raises(SetupError, match="another --out"):
        write_review([run], sheet.parent)
    assert sheet.read_text() == "filled"


def test_runs_that_cannot_be_reviewed_are_refused(run, tmp_path):
    with pytest.raises(SetupError, match="no successful"):
        write_review([write_run(tmp_path / "none", [unbroken(1)])], tmp_path / "review")
    others = [write_run(tmp_path / name, [broken(1, adversarial_label=name)]) for name in ("spam", "sport")]
    with pytest.raises(SetupError, match="different classes"):
        write_review(others, tmp_path / "review")


def test_figures_follow_the_majority_and_skip_blanks(sheet):
    yes, no = "positive", "negative"
    sheets = [
        filled(sheet, "a.csv", [(yes, 5), (yes, 1), (yes, 3), ("", "")]),
        filled(sheet, "b.csv", [(yes, 4), (no, 2), (no, ""), ("", "")]),
        filled(sheet, "c.csv", [(no, 3), (no, 3), ("", ""), ("", "")]),
    ]
    review = read_review(sheet.parent / "key.json", sheets)
    figures = review.groups["hydratext"]
    assert (figures.validity["value"], figures.validity["n"]) == (1 / 3, 3)  # the tie is not valid
    assert figures.naturality == 3
    assert (figures.success_rate, figures.valid_success_rate) == pytest.approx((1 / 2, 1 / 6))
    # One minus observed over expected disagreement, worked out on paper.
    assert figures.class_agreement == pytest.approx(1 - (6 / 8) / (32 / 56))
    assert figures.naturality_agreement == pytest.approx(1 - (12 / 6) / (120 / 30))
    table = [line.split() for line in str(review).splitlines()]
    assert " ".join(table[1]) == "hydratext 3 33.3% [6.1%, 79.2%] 3.00 -0.31 / 0.50 50.0% 16.7%"
    assert " ".join(table[2]) == "originals 4 100.0% [51.0%, 100.0%] 5.00 1.00 / 1.00 - -"


def test_one_rater_has_no_agreement(sheet):
    assert read_review(sheet.parent, [filled(sheet, "a.csv", [])]).groups["originals"].class_agreement is None


def test_a_sheet_as_a_spreadsheet_saves_it_gives_the_same_review(sheet):
    clean = filled(sheet, "clean.csv", [("negative", 2)])
    workbook = filled(sheet, "a.xlsx", [(" Ｎegative.", 2.0)], ("POSITIVE", "5"), change=reversed)
    european = sheet.parent / "b.csv"
    european.write_bytes(clean.read_bytes().upper().replace(b",", b";").replace(b";5\r", b";5,0\r"))
    reviews = [read_review(sheet.parent, [copy]) for copy in (clean, workbook, european)]
    assert reviews[0].groups["hydratext"].validity["value"] == 0.75
    assert reviews[0] == reviews[1] == reviews[2]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [rows[0] | {"class": "good"}], "Row 1 .* class 'good'"),
        (lambda rows: [rows[0] | {"naturality": 6}], "Row 1 .* naturality '6'"),
        (lambda rows: [rows[0], {"naturality": 4}], "Row 2 .* not in this review"),
        (lambda rows: [rows[0], rows[0]], "Row 2 .* repeats"),
        (lambda rows: [rows[0] | {"text": rows[1]["text"]}], "sorting one column"),
        (lambda rows: [rows[0] | {"class": "", "naturality": ""}], "not been filled"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_is_refused_with_the_row(sheet, change, cause):
    with pytest.raises(SetupError, match=cause):
        read_review(sheet.parent, [filled(sheet, "a.csv", [], change=change)])


def test_a_wrong_key_or_a_repeated_sheet_is_refused(run, sheet):
    copy = filled(sheet, "a.csv", [])
    with pytest.raises(SetupError, match="not a review's key"):
        read_review(run, [copy])
    with pytest.raises(SetupError, match="once"):
        read_review(sheet.parent, [copy, copy])
