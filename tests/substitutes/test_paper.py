"""The paper's sources, on small stand-ins for the files in TextAttack's cache."""

import pickle

import numpy as np
import pytest
from filelock import FileLock
from textattack.shared import utils
from textattack.shared.utils import install

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.load import load_substitutes


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    def offline(url, file):
        file.close()
        raise ConnectionError("offline")

    monkeypatch.setattr(install, "TEXTATTACK_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(install, "http_get", offline)
    monkeypatch.setattr(utils, "GLOBAL_OBJECTS", {})
    return tmp_path


def test_sememes_follow_the_part_of_speech(cache):
    folder = cache / "transformations/hownet"
    folder.mkdir(parents=True)
    bank = {"film": {"noun": ["movie", "motion picture"], "verb": ["shoot"]}}
    (folder / "word_candidates_sense.pkl").write_bytes(pickle.dumps(bank))
    slots = load_substitutes("sememe").slots("They will film the film")
    assert [slot.substitutes for slot in slots] == [("shoot",), ("movie",)]


def test_embedding_neighbours_keep_the_part_of_speech(cache):
    folder = cache / "word_embeddings/paragramcf"
    folder.mkdir(parents=True)
    words = ["good", "nice", "goodness", "decent"]
    np.save(folder / "paragram.npy", np.eye(4))
    np.save(folder / "nn.npy", [np.roll(range(4), -row) for row in range(4)])
    (folder / "wordlist.pickle").write_bytes(pickle.dumps({word: row for row, word in enumerate(words)}))
    for name in ("mse_dist.p", "cos_sim.p"):
        (folder / name).write_bytes(pickle.dumps({}))
    assert [slot.substitutes for slot in load_substitutes("embedding").slots("Good film")] == [
        ("Nice", "Decent")
    ]


@pytest.mark.parametrize("name", ["sememe", "embedding"])
def test_a_missing_resource_says_where_it_goes_and_leaves_no_lock_held(cache, name):
    with pytest.raises(SetupError, match="copy it from another machine") as raised:
        load_substitutes(name)
    assert str(cache) in str(raised.value)
    (lock,) = cache.rglob("*.lock")
    with FileLock(lock, timeout=0) as taken:
        assert taken.is_locked
