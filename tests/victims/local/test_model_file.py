import sys

import pytest

from textattack_hydra.victims.local import model_file
from textattack_hydra.victims.local.load import load_classifier

MODEL = "\nmodel = lambda texts: [weights.LABEL] * len(texts)\n"
OWN_PATH = "import pathlib, sys; sys.path.insert(0, str(pathlib.Path(__file__).with_name('lib')))\n"


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(model_file, "_imported", {})
    yield
    for name in ("weights", "parts", "parts.weights"):
        sys.modules.pop(name, None)


def write(folder, neighbour, source):
    (folder / neighbour).parent.mkdir(parents=True)
    (folder / neighbour).write_text(f"LABEL = {folder.name!r}")
    (folder / "serve.py").write_text(source)
    return f"{folder / 'serve.py'}:model"


@pytest.mark.parametrize(
    ("neighbour", "source"),
    [
        ("weights.py", "import weights" + MODEL),
        ("weights/__init__.py", "import weights" + MODEL),
        ("parts/weights.py", "from parts import weights" + MODEL),
        ("lib/weights.py", OWN_PATH + "import weights" + MODEL),
        ("weights.py", "def model(texts):\n    import weights\n    return [weights.LABEL]"),
    ],
)
def test_each_file_imports_its_own_neighbours(tmp_path, neighbour, source):
    specs = {name: write(tmp_path / name, neighbour, source) for name in ("v1", "v2")}
    order = ["v1", "v2", "v1", "v1", "v2"]
    assert [load_classifier(specs[name])(["text"])[0] for name in order] == order


def test_a_namesake_that_the_program_imported_is_not_taken(tmp_path):
    _, second = (write(tmp_path / name, "weights.py", "import weights" + MODEL) for name in ("v1", "v2"))
    sys.path.insert(0, str(tmp_path / "v1"))
    assert __import__("weights").LABEL == "v1"
    assert load_classifier(second)(["text"]) == ["v2"]


def test_a_neighbour_is_not_run_again_for_its_own_file(tmp_path):
    spec = write(tmp_path / "v1", "weights.py", "import weights" + MODEL)
    assert load_classifier(spec).__globals__["weights"] is load_classifier(spec).__globals__["weights"]
