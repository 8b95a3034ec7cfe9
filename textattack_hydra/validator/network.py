"""The small fitted networks that turn signals into chances. `tools/fit_validator.py` makes them."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

DATA = Path(__file__).parent / "data"
# In standard deviations. A signal far outside what was fitted must not outvote the others.
FURTHEST = 5

Signals = Mapping[str, float]


class Network(NamedTuple):
    """A logistic regression on standardised signals, plus one hidden layer."""

    names: list[str]
    centres: np.ndarray
    scales: np.ndarray
    direct: np.ndarray
    hidden: np.ndarray
    hidden_offsets: np.ndarray
    output: np.ndarray
    offset: np.ndarray

    def chances(self, described: Sequence[Signals]) -> list[float]:
        values = np.array([[signals[name] for name in self.names] for signals in described], dtype=float)
        inputs = standardise(values.reshape(-1, len(self.names)), self.centres, self.scales)
        units = np.maximum(0, inputs @ self.hidden + self.hidden_offsets)
        return expit(inputs @ self.direct + units @ self.output + self.offset).tolist()


def standardise(values: np.ndarray, centres: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return np.clip((values - centres) / scales, -FURTHEST, FURTHEST)


@cache
def load_network(name: str) -> Network:
    fields = json.loads((DATA / f"{name}.json").read_bytes())
    return Network(fields.pop("names"), **{key: np.array(value) for key, value in fields.items()})
