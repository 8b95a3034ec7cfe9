import gzip
import json
import pickle
import tracemalloc

import pytest
import xlsxwriter

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.rows import Columns, Row, open_rows

CLEAN = 'id,review,stars\n007,"Good, ""very""; good\nfilm é",1\n8,NA,0\n9,null,\n'
ROWS = [
    Row(1, "007", ('Good, "very"; good\nfilm é',), "1"),
    Row(2, "8", ("NA",), "0"),
    Row(3, "9", ("null",), ""),
]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def separated(separator, end="\n"):
    lines = [["id", "review", "stars"], ["007", '"Good, ""very""; good\nfilm é"', "1"]]
    return "".join(separator.join(line) + end for line in [*lines, ["8", "NA", "0"], ["9", "null", ""]])


SAVED_FORMS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + separated(",", "\r\n"),
    "CR": separated(",", "\r"),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "spaces after commas": separated(", "),
    "empty last column": separated(",", ",\n"),
    "empty rows": separated(",", "\n,,\n  \n\n"),
    "header case and spaces": CLEAN.replace("id,review,stars", "ID ,Review , STARS"),
    "title": "Review,,\n,,\n" + CLEAN,
    "title with commas over semicolons": "Reviews, sorted, checked, final\n" + separated(";"),
    "separator line": "sep=;\n" + separated(";"),
    "labels with a point": CLEAN.replace(",1\n", ",1.0\n").replace(",0\n", ',"0,0"\n'),
    "empty last cell left out": CLEAN.replace("null,", "null"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_gives_the_clean_rows(saved, form):
    rows = open_rows(saved(SAVED_FORMS[form]))
    assert list(rows) == ROWS
    assert rows.fingerprint == open_rows(saved(CLEAN, "clean.csv")).fingerprint


def test_a_changed_text_changes_the_fingerprint(saved):
    assert open_rows(saved(CLEAN)).fingerprint != open_rows(saved(CLEAN.replace("NA", "N"))).fingerprint


def test_rows_can_be_counted_pickled_and_read_again_from_another_folder(saved, tmp_path, monkeypatch):
    saved(gzip.compress(CLEAN.encode()), "data.CSV.gz")
    monkeypatch.chdir(tmp_path)
    rows = pickle.loads(pickle.dumps(open_rows("data.CSV.gz")))
    monkeypatch.chdir(tmp_path.parent)
    assert list(rows) == list(rows) == ROWS
    assert len(rows) == 3
    assert [cells["id"] for cells in rows.table] == ["007", "8", "9"]


def test_quotes_in_a_tsv_without_quoting_are_text(saved):
    path = saved('sentence\tlabel\n" an open quote\t1\nand its end "\t0\n"fine"\t1\n', "dev.tsv")
    assert [row.texts[0] for row in open_rows(path)] == ['" an open quote', 'and its end "', '"fine"']


def test_json_lines_may_differ_in_their_keys(saved):
    path = saved('{"text": "a"}\n\n{"label": 1.0, "text": 12}\n{"text": "c", "label": NaN}', "data.jsonl")
    assert list(open_rows(path)) == [
        Row(1, "1", ("a",), ""),
        Row(2, "2", ("12",), "1"),
        Row(3, "3", ("c",), ""),
    ]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(lines):
                sheet.write_row(number + 1, 1, line)
    return path


def test_a_workbook_is_read_past_its_title_and_its_sheet_of_notes(tmp_path):
    lines = [["Export"], [], ["ID", "Text", "Label"], ["007", " good ", 1.0], [], [8, 12345, 0]]
    rows = open_rows(workbook(tmp_path / "data.xlsx", notes=[["Made on Monday"]], data=lines))
    assert list(pickle.loads(pickle.dumps(rows))) == [
        Row(1, "007", (" good ",), "1"),
        Row(2, "8", ("12345",), "0"),
    ]


def test_a_workbook_with_two_tables_is_refused(tmp_path):
    lines = [["text"], ["good"]]
    with pytest.raises(SetupError, match=r"train.*test"):
        open_rows(workbook(tmp_path / "data.xlsx", train=lines, test=lines))


def test_another_encoding_is_read_only_when_named(saved):
    path = saved(CLEAN.encode("cp1252"))
    assert list(open_rows(path, encoding="cp1252")) == ROWS
    for encoding in (None, "no-such-encoding"):
        with pytest.raises(SetupError, match="--encoding"):
            open_rows(path, encoding=encoding)


@pytest.mark.parametrize(
    ("header", "asked", "found"),
    [
        ("text", Columns(), Columns("text")),
        (",text", Columns(), Columns("text")),
        ("Hypothesis,Premise,Gold label", Columns(), Columns("Premise", "Hypothesis", "Gold label")),
        ("idx,question,sentence,label", Columns(), Columns("question", "sentence", "label", "idx")),
        ("premise,hypothesis,label", Columns(text="premise"), Columns("premise", "hypothesis", "label")),
        ("premise,hypothesis,label", Columns("premise", "none"), Columns("premise", None, "label")),
        ("text,comment,label,stars", Columns(), Columns("text", None, "label")),
        ("avis,label", Columns(), Columns("avis", None, "label")),
        ("text,stars", Columns(label="none"), Columns("text")),
        ("A,B,C,D", Columns("b", "a", "d", "c"), Columns("B", "A", "D", "C")),
    ],
)
def test_columns_are_found_by_name_or_as_given(saved, header, asked, found):
    rows = open_rows(saved(f"{header}\n{','.join('x' for _ in header.split(','))}\n"), asked)
    assert rows.columns == found
    assert [(len(row.texts), row.label) for row in rows] == [(1 + bool(found.pair), found.label and "x")]


@pytest.mark.parametrize(
    ("header", "asked", "cause"),
    [
        ("id,review,verdict", Columns(), "'verdict' may be the label.*--label-column none"),
        ("review,comment,label", Columns(), "'review' or 'comment'"),
        ("text,sentiment,stars", Columns(), "'sentiment' or 'stars'"),
        ("a good film,1", Columns(), "no column is clearly the text"),
        ("text,label", Columns(label="gold"), "'gold' does not exist"),
        ("text,label", Columns(text="text", label="text"), "two roles"),
    ],
)
def test_unclear_columns_are_listed_with_the_options(saved, header, asked, cause):
    with pytest.raises(SetupError, match=cause) as refusal:
        open_rows(saved(f"{header}\nx,y\n"), asked)
    assert all(word in str(refusal.value) for word in [*header.split(","), "--text-column", "--id-column"])


def test_a_row_that_holds_a_usual_column_name_is_not_taken_for_the_header(saved):
    with pytest.raises(SetupError, match="'words', 'kind'"):
        open_rows(saved("words,kind\nI liked it,review\n"))


BROKEN = [
    ("data.csv", "", "is empty"),
    ("data.csv", "text,label\n", "no rows"),
    ("data.csv", "text,label\n,1\n", "no rows with a text"),
    ("data.csv", CLEAN + "Total,,1\n", "Row 4 .* totals"),
    ("data.csv", "text,text\na,b\n", "two columns of one name"),
    ("data.csv", "text,label\ngood, really,1\n", "Line 2 .* 3 cell"),
    ("data.csv", "text,label\ngood\nfilm,1\n", "Line 2 .* 1 cell"),
    ("data.csv", 'text,label\nfine,1\n"good,1\nbad,0\n', "Row 2 .* line 3.*quote"),
    ("data.csv", f"text\nfine\n{'x' * 100_001}\n", "Row 2 .* 100,000"),
    ("data.csv", f"text\nfine\n{'x' * 500_000}\n", "Row 2 .* 100,000"),
    ("data.jsonl", '{"text": "a"}\n{"text": \n', "Line 2 .* JSON"),
    ("data.jsonl", '[{"text": "a"}]', "one JSON object"),
    ("data.json", '[{"text": "a"}, 3]', "Item 2"),
    ("data.json", '[{"text": "a"},', "cannot be read"),
    ("data.jsonl", '{"text": "a", "label": {"a": 1}}', "Row 1 .* dict .* 'label'"),
    ("data.csv.gz", "text\ngood\n", "cannot be read"),
    ("data.parquet", "text\ngood\n", "cannot be read"),
    ("data.xlsx", "text\ngood\n", "as a workbook"),
    ("data.doc", "text\ngood\n", r"\.csv"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BROKEN, ids=[cause for *_, cause in BROKEN])
def test_a_broken_file_is_refused_on_opening_with_the_cause(saved, name, content, cause):
    with pytest.raises(SetupError, match=cause):
        open_rows(saved(content, name))


@pytest.mark.parametrize("name", ["data.csv", "data.jsonl"])
def test_a_text_file_is_streamed(saved, name):
    text = "word " * 400
    lines = f"{text}\n" if name == "data.csv" else json.dumps({"text": text}) + "\n"
    path = saved("text\n" * (name == "data.csv") + lines * 2000, name)
    tracemalloc.start()
    count = sum(1 for _ in open_rows(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000
    assert peak < path.stat().st_size / 5
