import json
import subprocess
import sys

import datasets
import numpy as np
import pandas as pd
import pytest

from textattack_hydra import audit, compare, harden
from textattack_hydra.errors import SetupError
from textattack_hydra.files.tables import write_table
from textattack_hydra.runs.rows import open_rows
from toys import ROWS, TOY_OPTIONS, records_of, toy_labels, write_rows

NAMES = ["negative", "positive"]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
NUMBERED = [(text, NAMES.index(label)) for text, label in ROWS]


def hugging_face():
    data = datasets.Dataset.from_pandas(pd.DataFrame(NUMBERED, columns=["text", "label"]))
    return data.cast_column("label", datasets.ClassLabel(names=NAMES)).with_format("numpy")


def textattack_data():
    from textattack.datasets import Dataset

    return Dataset(NUMBERED, label_names=NAMES)


KINDS = [
    *(lambda: ROWS, lambda: iter(ROWS), lambda: FRAME, lambda: FRAME.astype("category"), FRAME.to_numpy),
    *(lambda: FRAME.to_dict("records"), lambda: FRAME.itertuples(index=False), hugging_face, textattack_data),
]


@pytest.mark.parametrize("make", KINDS)
def test_every_kind_gives_the_rows_of_the_file(make, tmp_path):
    assert open_rows(make()).fingerprint == open_rows(write_rows(tmp_path / "rows.csv")).fingerprint


def test_texts_pairs_missing_cells_and_a_named_index():
    assert [row[2:] for row in open_rows(pd.Series(["a", "b"]))] == [(("a",), None), (("b",), None)]
    assert [row[2:] for row in open_rows([(("a", "b"), np.int64(1)), ("c", "d", 0)])] == [
        (("a", "b"), "1"),
        (("c", "d"), "0"),
    ]
    frame = pd.DataFrame({"id": ["x", "y"], "text": ["a", "b"], "label": pd.array([1, None])}).set_index("id")
    assert [(row.id, row.label) for row in open_rows(frame)] == [("x", "1"), ("y", "")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "the list is empty"),
        (["a", 3], "Item 2 of the list"),
        ({"text": ["a"]}, "not the dict"),
        (None, "must be a file"),
        (FRAME[["text", "text"]], "two columns 'text'"),
        (datasets.DatasetDict(train=None, test=None), "splits train, test"),
    ],
)
def test_other_data_is_refused(data, message):
    with pytest.raises(SetupError, match=message):
        open_rows(data)


def test_a_list_imports_no_library():
    code = (
        "import sys; from textattack_hydra.runs.rows import open_rows; open_rows(['a']);"
        "assert not {'textattack', 'datasets', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_json_array_is_read_and_copied_as_one(tmp_path):
    (tmp_path / "rows.json").write_text("\n" + FRAME.to_json(orient="records", indent=2))
    table = open_rows(tmp_path / "rows.json").table
    write_table(tmp_path / "copy.json", table.header, table, table.dialect())
    assert json.loads((tmp_path / "copy.json").read_text()) == FRAME.to_dict("records")


def test_the_commands_take_a_frame_and_resume(tmp_path):
    first = audit(FRAME, toy_labels, tmp_path / "audit", **TOY_OPTIONS)
    again = audit(ROWS, toy_labels, tmp_path / "audit", **TOY_OPTIONS)
    assert first["settings"]["data"] == "the DataFrame"
    assert first["queries_sent"]["attack"] == again["queries_sent"]["attack"]
    with pytest.raises(SetupError, match="the data changed"):
        audit(FRAME[1:], toy_labels, tmp_path / "audit", **TOY_OPTIONS)
    assert compare(FRAME, toy_labels, tmp_path / "compare", "hydratext-decision", **TOY_OPTIONS)["rows"] == 6
    unseen = pd.DataFrame({"text": ["a good film", "a flat film"], "label": NAMES[::-1]})
    hardened = harden(FRAME, toy_labels, tmp_path / "harden", unseen, share=1, metrics=(), **TOY_OPTIONS)
    assert len(open_rows(hardened["enlarged"])) > len(FRAME)


def test_workers_take_data_in_memory(tmp_path):
    pytest.importorskip("ray")
    options = TOY_OPTIONS | {"similarity": lambda text, others: [0.5] * len(others)}
    for workers in (1, 2):
        audit(
            FRAME,
            lambda texts: [NAMES["good" in text or "great" in text or "lovely" in text] for text in texts],
            tmp_path / str(workers),
            workers=workers,
            **options,
        )
    assert records_of(tmp_path / "1") == records_of(tmp_path / "2")


def test_hardens_messages_hold_no_rows(tmp_path):
    with pytest.raises(SetupError, match=r"^Every row of the DataFrame is also in the DataFrame, so"):
        harden(FRAME, toy_labels, tmp_path, FRAME, **TOY_OPTIONS)
