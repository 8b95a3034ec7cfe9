"""How much a candidate is like the original: the cosine of sentence vectors (eq. 7)."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.inference import check_device, fast_inference, large_layers, length_batches

Similarity = Callable[[str, list[str]], Sequence[float]]
Embed = Callable[[list[str]], Any]

ENCODER_NAMES = {"minilm": "sentence-transformers/all-MiniLM-L6-v2"}
BATCH_SIZE = 64
CHARACTERS_A_TOKEN = 4


class Encoder:
    """A sentence-transformers model, or any Hugging Face encoder with mean pooling."""

    def __init__(self, name: str, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        self.device = check_device(device)
        try:
            self._pipeline = SentenceTransformer(name, device=device).eval()
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The encoder {name!r} could not be loaded. Give a Hugging Face name that this machine "
                f"can download, or a folder. ({error})"
            ) from error
        self.tokenizer = self._pipeline.tokenizer
        self._layers = large_layers(self._pipeline)

    @property
    def model(self) -> Any:
        return self._pipeline[0].auto_model

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector a text. This skips `encode`, whose set-up costs as much as a short text."""
        from sentence_transformers.util import batch_to_device

        vectors: dict[int, np.ndarray] = {}
        lengths = [len(text) // CHARACTERS_A_TOKEN for text in texts]
        with fast_inference(self._layers):
            for batch in length_batches(lengths, BATCH_SIZE, self.device):
                features = batch_to_device(self._pipeline.preprocess([texts[i] for i in batch]), self.device)
                embedded = self._pipeline(features)["sentence_embedding"]
                vectors.update(zip(batch, embedded.float().cpu().numpy(), strict=True))
        return unit(np.array([vectors[i] for i in range(len(texts))]))


class UniversalEncoder:
    """The paper's Universal Sentence Encoder, through TextAttack."""

    def __init__(self) -> None:
        from textattack.constraints.semantics.sentence_encoders import UniversalSentenceEncoder

        if find_spec("tensorflow_hub") is None:
            raise SetupError(
                "The similarity 'use' needs tensorflow-hub: install textattack-hydra with its `use` extra, "
                "or choose 'minilm'."
            )
        self._encoder = UniversalSentenceEncoder()

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        try:
            return unit(self._encoder.encode(list(texts)))
        except OSError as error:
            raise SetupError(f"The Universal Sentence Encoder could not be downloaded: {error}") from error


def unit(vectors: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return scaled


def load_encoder(name: str, device: str = "cpu") -> Any:
    """An object with `embed`, loaded once a process."""
    return _load_encoder(ENCODER_NAMES.get(name, name), device)


@cache
def _load_encoder(name: str, device: str) -> Encoder | UniversalEncoder:
    return UniversalEncoder() if name == "use" else Encoder(name, device)


class CosineSimilarity:
    """A `Similarity` from an encoder. It remembers the last original, and pickles without the weights."""

    def __init__(self, name: str, device: str = "cpu", embed: Embed | None = None) -> None:
        self.name, self.device, self._embed = name, device, embed
        load_encoder(name, device)  # a missing encoder is an error now, not in mid-run
        self._original: tuple[str, np.ndarray] | None = None

    def __call__(self, original: str, candidates: list[str]) -> list[float]:
        embed = self._embed or load_encoder(self.name, self.device).embed
        if self._original is None or self._original[0] != original:
            first, *vectors = embed([original, *candidates])
            self._original = (original, first)
        else:
            vectors = embed(candidates)
        return [float(vector @ self._original[1]) for vector in vectors]

    def __repr__(self) -> str:
        return self.name
