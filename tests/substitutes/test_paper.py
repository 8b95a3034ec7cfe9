"""The paper's sources, on small stand-ins for the files in TextAttack's cache."""

import paper_files
import pytest
from filelock import FileLock

from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.load import load_substitutes


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    paper_files.use_cache(tmp_path, monkeypatch)
    return tmp_path


def test_sememes_follow_the_part_of_speech(cache):
    paper_files.write_sememes(cache, {"film": {"noun": ["movie", "motion picture"], "verb": ["shoot"]}})
    slots = load_substitutes("sememe").slots("They will film the film")
    assert [slot.substitutes for slot in slots] == [("shoot",), ("movie",)]


def test_embedding_neighbours_keep_the_part_of_speech(cache):
    paper_files.write_vectors(cache, ["good", "nice", "goodness", "decent"])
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
