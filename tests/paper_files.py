"""Small stand-ins for the paper's sememe bank and counter-fitted vectors, where TextAttack caches them."""

import pickle

import numpy as np
from textattack.shared import utils
from textattack.shared.utils import install


def use_cache(cache, monkeypatch):
    def offline(url, file):
        file.close()
        raise ConnectionError("offline")

    monkeypatch.setattr(install, "TEXTATTACK_CACHE_DIR", str(cache))
    monkeypatch.setattr(install, "http_get", offline)
    monkeypatch.setattr(utils, "GLOBAL_OBJECTS", {})


def write_sememes(cache, bank):
    folder = cache / "transformations/hownet"
    folder.mkdir(parents=True)
    (folder / "word_candidates_sense.pkl").write_bytes(pickle.dumps(bank))


def write_vectors(cache, words):
    """Each word's neighbours are those that follow it."""
    folder, rows = cache / "word_embeddings/paragramcf", range(len(words))
    folder.mkdir(parents=True)
    np.save(folder / "paragram.npy", np.eye(len(words)))
    np.save(folder / "nn.npy", [np.roll(rows, -row) for row in rows])
    (folder / "wordlist.pickle").write_bytes(pickle.dumps(dict(zip(words, rows, strict=True))))
    for name in ("mse_dist.p", "cos_sim.p"):
        (folder / name).write_bytes(pickle.dumps({}))
