"""How much a candidate is like the original: the cosine of sentence vectors (eq. 7)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from transformers import AutoModel

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.inference import check_device, length_batches
from textattack_hydra.networks.precision import Helper
from textattack_hydra.networks.pretrained import load_pretrained

Similarity = Callable[[str, list[str]], Sequence[float]]
Embed = Callable[[list[str]], Any]

ENCODER_NAMES = {"minilm": "sentence-transformers/all-MiniLM-L6-v2"}
MINILM_TOKENS = 256  # as its authors set it
BATCH_SIZE = 64
CHARACTERS_A_TOKEN = 4


class Encoder(ABC):
    def __init__(self, network: torch.nn.Module, device: str) -> None:
        self.device, self._network = check_device(device), Helper(network)

    @abstractmethod
    def _vectors(self, texts: list[str]) -> torch.Tensor: ...

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector for each text."""
        vectors: dict[int, np.ndarray] = {}
        lengths = [len(text) // CHARACTERS_A_TOKEN for text in texts]
        for batch in length_batches(lengths, BATCH_SIZE, self.device):
            found = self._vectors([texts[i] for i in batch])
            vectors.update(zip(batch, found.float().cpu().numpy(), strict=True))
        return unit(np.array([vectors[i] for i in range(len(texts))]))


class MiniLM(Encoder):
    """The default, without sentence-transformers, which takes two seconds to import and to set up."""

    def __init__(self, device: str) -> None:
        self.model, self.tokenizer = load_pretrained(AutoModel, ENCODER_NAMES["minilm"], device, "similarity")
        super().__init__(self.model, device)

    def _vectors(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer(
            texts, padding=True, truncation=True, max_length=MINILM_TOKENS, return_tensors="pt"
        ).to(self.device)
        states = self._network(**tokens).last_hidden_state.float()
        return (states * tokens["attention_mask"][..., None]).sum(dim=1)


class SentenceEncoder(Encoder):
    """A sentence-transformers model, or any Hugging Face encoder with mean pooling."""

    def __init__(self, name: str, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        try:
            self._pipeline = SentenceTransformer(name, device=str(check_device(device))).eval()
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The encoder {name!r} could not be loaded. Give a Hugging Face name that this machine "
                f"can download, or a folder. ({error})"
            ) from error
        super().__init__(self._pipeline, device)

    def _vectors(self, texts: list[str]) -> torch.Tensor:
        """This skips `encode`, whose set-up costs as much as a short text."""
        from sentence_transformers.util import batch_to_device

        tokens = batch_to_device(self._pipeline.preprocess(texts), self.device)
        return self._network(tokens)["sentence_embedding"]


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
    if name == ENCODER_NAMES["minilm"]:
        return MiniLM(device)
    return UniversalEncoder() if name == "use" else SentenceEncoder(name, device)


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
