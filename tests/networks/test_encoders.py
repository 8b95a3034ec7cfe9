import numpy as np

from textattack_hydra.networks.encoders import ENCODER_NAMES, SentenceEncoder, load_encoder


def test_minilm_gives_the_vectors_that_sentence_transformers_gives():
    texts = ["A good film.", "", "so very long " * 200]
    expected = SentenceEncoder(ENCODER_NAMES["minilm"], "cpu").embed(texts)
    assert np.allclose(load_encoder("minilm").embed(texts), expected, atol=1e-5)
