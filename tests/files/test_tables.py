import csv
import re

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from textattack_hydra.errors import SetupError
from textattack_hydra.files.tables import cell_text, open_table, write_sheet, write_table

HEADER = ["id", "text", "label"]


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "parquet", "xlsx", "csv.gz", "jsonl.gz"])
@settings(max_examples=20, deadline=None, derandomize=True)
@given(texts=st.lists(st.text(" \t\r\n\"',;|=\\aé👍\u2028\x1b"), min_size=1, max_size=4))
@example(texts=["=1+1", "{=A1}", "NA", "007", " a\r\nb ", "<r>x</r>", "_x0041_", "text,label"])
def test_a_written_table_reads_back_exactly(tmp_path_factory, ending, texts):
    # With a line break between tabs, a quoted cell is also two rows of TSV as GLUE writes it.
    assume(ending != "tsv" or not any(re.search("(?s)\t.*[\r\n].*\t", text) for text in texts))
    path = tmp_path_factory.getbasetemp() / f"round-trip.{ending}"
    write_table(path, HEADER, ({"id": "007", "text": text, "label": 1} for text in texts))
    table = open_table(path, HEADER)
    assert list(table.header) == HEADER
    assert [list(map(cell_text, cells.values())) for cells in table] == [["007", text, "1"] for text in texts]


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "xlsx"])
def test_typed_formats_keep_numbers_and_accept_mixed_columns(tmp_path, ending):
    rows = [{"id": 2**60 + 1, "text": "a", "label": 1}, {"id": "x", "text": 5, "label": 0}]
    write_table(tmp_path / f"out.{ending}", HEADER, rows)
    table = open_table(tmp_path / f"out.{ending}", HEADER)
    assert [(str(cells["id"]), cells["label"]) for cells in table] == [(str(2**60 + 1), 1), ("x", 0)]


def test_a_text_too_long_for_a_workbook_is_refused_and_the_old_file_kept(tmp_path):
    path = tmp_path / "out.xlsx"
    path.write_text("before")
    with pytest.raises(SetupError, match=r"Row 1 .* 32,767"):
        write_table(path, ["text"], [{"text": "x" * 40_000}])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["before"]


def test_a_sheet_keeps_formulas_as_text_and_numbers_as_numbers(tmp_path):
    write_sheet(
        tmp_path / "out.csv", ["=name"], [["=1+1 great", "+a", "-a", "@a", " =a", "a=b é", -1.5, None]]
    )
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as text:
        assert list(csv.reader(text)) == [
            ["'=name"],
            ["'=1+1 great", "'+a", "'-a", "'@a", "' =a", "a=b é", "-1.5", ""],
        ]
