"""Reading many passages with a BERT-like model, in batches."""

from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from textattack_hydra.networks.inference import length_batches
from textattack_hydra.networks.precision import Helper, is_rough

BATCH_SIZE = 32
REMEMBERED_PASSAGES = 512  # about 75 kB each

Tokens = tuple[int, ...]


class PassageReader:
    def __init__(self, model: torch.nn.Module, pad_token: int, device: torch.device) -> None:
        self._helper, self._pad_token, self._device = Helper(model), pad_token, device
        self._remembered: dict[tuple[Tokens, bool], torch.Tensor] = {}  # the latest last

    def read(self, passages: Sequence[Tokens]) -> list[torch.Tensor]:
        """For each passage, the last layer's vector for each of its tokens."""
        found: dict[int, torch.Tensor] = {}
        for batch in length_batches(list(map(len, passages)), BATCH_SIZE, self._device):
            ids = pad_sequence([torch.tensor(passages[index]) for index in batch], True, self._pad_token)
            lengths = torch.tensor([len(passages[index]) for index in batch])
            mask = torch.arange(ids.shape[1]) < lengths[:, None]
            states = self._helper(ids.to(self._device), mask.to(self._device)).last_hidden_state.float().cpu()
            found |= {index: states[row, : lengths[row]].clone() for row, index in enumerate(batch)}
        return [found[index] for index in range(len(passages))]

    def recall(self, passages: Sequence[Tokens]) -> list[torch.Tensor]:
        """The same, for passages that come up again, as a place does with each of its substitutes."""
        keys = [(passage, is_rough()) for passage in passages]
        known = {key: self._remembered.pop(key) for key in keys if key in self._remembered}
        fresh = [key for key in dict.fromkeys(keys) if key not in known]
        known.update(zip(fresh, self.read([passage for passage, _ in fresh]), strict=True))
        self._remembered = dict([*self._remembered.items(), *known.items()][-REMEMBERED_PASSAGES:])
        return [known[key] for key in keys]
