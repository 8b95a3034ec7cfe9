"""The paper's recipes with the real TensorFlow and tensorflow-hub. Only the downloaded files are our own."""

import io
import sys
import tarfile
from functools import cache
from importlib.util import find_spec
from urllib.error import URLError

import pandas as pd
import paper_files
import pytest
from textattack.commands import textattack_cli

from textattack_hydra import HydraTextPaper, audit
from textattack_hydra.errors import SetupError
from textattack_hydra.networks import encoders
from toys import TABLE, records_of, toy_scores, write_rows

# Not importorskip: an extra that is installed and cannot be imported must fail.
has_extra = find_spec("tensorflow_hub") is not None
needs_extra = pytest.mark.skipif(not has_extra, reason="needs the `use` extra")
ADDRESS = "https://tfhub.dev/google/universal-sentence-encoder/3?tf-hub-format=compressed"


def archive_of_an_encoder(folder, twin):
    """As version 3 is served: a SavedModel from strings to {"outputs": vectors}. To it, `twin` is "good"."""
    import tensorflow as tf

    class BagOfWords(tf.Module):
        def __init__(self):
            self.vectors = tf.Variable(tf.eye(512))

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def __call__(self, texts):
            words = tf.strings.split(tf.strings.regex_replace(texts, twin, "good"))
            vectors = tf.gather(self.vectors, tf.strings.to_hash_bucket_fast(words, 512))
            return {"outputs": tf.reduce_sum(vectors, axis=1)}

    tf.saved_model.save(BagOfWords(), str(folder))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(folder, ".")
    return packed.getvalue()


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """What each address gives, on a machine that has downloaded nothing yet."""
    archives = {}

    def urlopen(request, **options):
        if request.full_url not in archives:
            raise URLError("offline")
        return io.BytesIO(archives.pop(request.full_url))

    monkeypatch.setattr("urllib.request.urlopen", urlopen)
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(tmp_path / "hub"))
    monkeypatch.setattr(encoders, "_load_encoder", cache(encoders._load_encoder.__wrapped__))
    monkeypatch.chdir(tmp_path)
    paper_files.use_cache(tmp_path, monkeypatch)
    paper_files.write_sememes(tmp_path, {"good": {"adj": TABLE["good"]}})
    paper_files.write_vectors(tmp_path, ["good", *TABLE["good"]])
    return archives


@needs_extra
@pytest.mark.parametrize("twin", TABLE["good"])
@pytest.mark.parametrize("recipe", ["hydratext-paper", "hydratext-paper-decision"])
def test_the_encoder_chooses_between_equal_flips(recipe, twin, served, tiny_bert, tmp_path, monkeypatch):
    served[ADDRESS] = archive_of_an_encoder(tmp_path / "encoder", twin)
    (tmp_path / "rows.py").write_text(
        "import textattack\ndataset = textattack.datasets.Dataset([('it is a good film', 1)])"
    )
    command = f"textattack attack --recipe {recipe} --dataset-from-file rows.py --log-to-csv log.csv"
    monkeypatch.setattr(sys, "argv", [*command.split(), "--model-from-huggingface", str(tiny_bert)])
    textattack_cli.main()
    assert list(pd.read_csv("log.csv")["perturbed_text"]) == [f"it is a [[{twin}]] film"]


@needs_extra
def test_the_commands_use_it_too_and_it_is_downloaded_once(served, tmp_path):
    served[ADDRESS] = archive_of_an_encoder(tmp_path / "encoder", "decent")
    assert encoders.CosineSimilarity("use")("a good film", ["a decent film", "a fine film"]) == pytest.approx(
        [1, 2 / 3]
    )
    encoders._load_encoder.cache_clear()
    options = {"similarity": "use", "substitutes": TABLE, "validator": "off", "quiet": True}
    audit(write_rows(tmp_path / "rows.csv"), toy_scores, "out", classes=["negative", "positive"], **options)
    assert any(record["edits"] for record in records_of(tmp_path / "out"))


@pytest.mark.skipif(has_extra, reason="needs an environment without the `use` extra")
def test_without_the_extra_the_error_names_it():
    with pytest.raises(SetupError, match="`use` extra"):
        HydraTextPaper.build(toy_scores)
