import os
import pickle

import datasets
import pytest

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.rows import Row, open_rows


@pytest.fixture
def requests(monkeypatch):
    """What the Hub was asked for. It answers that there is no such data set."""
    asked = []

    def load_dataset(name, config, split):
        asked.append((name, config, split))
        raise FileNotFoundError("no such data set")

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    return asked


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A data set laid out as on the Hub, which the library loads from the disk."""
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"])
    )
    for split in ("train", "test"):
        data = datasets.Dataset.from_dict({"text": [split, "hidden"], "label": [1, -1]}, features)
        data.to_parquet(tmp_path / "reviews" / f"{split}.parquet")
    return tmp_path / "reviews"


def test_class_numbers_become_their_names_and_hidden_labels_stay_unknown(folder):
    rows = pickle.loads(pickle.dumps(open_rows(f"{folder}:test")))
    assert list(rows) == [Row(1, "1", ("test",), "pos"), Row(2, "2", ("hidden",), "-1")]
    assert rows.label_names == ["neg", "pos"]
    assert [cells["label"] for cells in rows.table] == [1, -1]


def test_one_of_several_splits_must_be_named(folder):
    with pytest.raises(SetupError, match=r"splits train, test.*reviews:test"):
        open_rows(folder)


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("owner/name", ("owner/name", None, None)),
        ("name:validation_matched", ("name", None, "validation_matched")),
        ("name:test[:100]", ("name", None, "test[:100]")),
        ("name:sst2", ("name", "sst2", None)),
        ("name:sst2:test[:100]", ("name", "sst2", "test[:100]")),
        ("name::extra", ("name", None, "extra")),
    ],
)
def test_a_name_is_split_into_data_set_config_and_split(requests, source, parts):
    with pytest.raises(SetupError, match=r"There is no file .* no such data set"):
        open_rows(source)
    assert requests == [parts]


@pytest.mark.parametrize(
    "source", ["reviews.csv", "reviews.cvs", "data/reviews", "./reviews", "C:\\my\\reviews"]
)
def test_a_mistyped_file_is_reported_missing_without_asking_the_hub(requests, source, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match="is missing"):
        open_rows(source)
    assert requests == []


@pytest.mark.skipif(os.name == "nt", reason="the name stands in for a path with a drive letter")
def test_a_folders_path_may_have_a_colon(requests, tmp_path, monkeypatch):
    (tmp_path / "C:\\reviews").mkdir()
    monkeypatch.chdir(tmp_path)
    for source in ("C:\\reviews", "C:\\reviews:test[:5]"):
        with pytest.raises(SetupError, match="no such data set"):
            open_rows(source)
    assert requests == [("C:\\reviews", None, None), ("C:\\reviews", None, "test[:5]")]


@pytest.mark.parametrize(
    ("ending", "texts"),
    [(":test", ["test", "hidden"]), (":train[:1]", ["train"]), ("/test", ["test", "hidden"])],
)
def test_a_folder_from_save_to_disk_is_read(folder, tmp_path, ending, texts):
    datasets.load_dataset(str(folder)).save_to_disk(tmp_path / "saved")
    rows = open_rows(f"{tmp_path / 'saved'}{ending}")
    assert ([row.texts[0] for row in rows], rows.label_names) == (texts, ["neg", "pos"])
    with pytest.raises(SetupError, match=r"splits train, test.*saved:test"):
        open_rows(tmp_path / "saved")
