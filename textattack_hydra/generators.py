"""Code that draws from the global random generators, kept from depending on what ran before it."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


class Generators:
    """A private state for Python's, NumPy's and torch's generators."""

    def __init__(self, seed: int) -> None:
        self._python = random.Random(seed).getstate()
        self._numpy: np.random.BitGenerator = np.random.MT19937(seed)
        self._torch = torch.Generator().manual_seed(seed).get_state()

    @contextmanager
    def swapped(self) -> Iterator[None]:
        """Trade places with the global state for a while. Inside, entering again hands it back."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        held = random.getstate(), np.random.mtrand.get_bit_generator(), torch.get_rng_state()
        random.setstate(self._python)
        np.random.mtrand.set_bit_generator(self._numpy)
        torch.set_rng_state(self._torch)
        self._python, self._numpy, self._torch = held
