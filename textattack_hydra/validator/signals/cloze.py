"""What RoBERTa expects in a swap's place. It knows idiom and grammar better than the smaller model."""

from collections.abc import Sequence
from functools import cache

import torch
from transformers import AutoModelForMaskedLM

from textattack_hydra.networks.inference import check_device, fast_inference, large_layers
from textattack_hydra.networks.passages import PassageReader
from textattack_hydra.networks.pretrained import load_pretrained
from textattack_hydra.validator.swaps import Swap

MODEL = "FacebookAI/roberta-base"
LONGEST_SIDE = 64  # tokens
BEST_GUESSES = 30


class Cloze:
    """One pass for each place, however many substitutes it has."""

    def __init__(self, device: str) -> None:
        self._device = check_device(device)
        purpose = "the local validator, which --validator off leaves out"
        self._model, self._tokenizer = load_pretrained(AutoModelForMaskedLM, MODEL, device, purpose)
        self._vectors = self._model.get_input_embeddings().weight.detach().cpu()
        self._centre = self._vectors.mean(0)
        self._reader = PassageReader(self._model.roberta, self._tokenizer.pad_token_id, self._device)
        self._layers = large_layers(self._model.lm_head)

    def signals(self, swaps: Sequence[Swap]) -> list[dict[str, float]]:
        places = list(dict.fromkeys((swap.before, swap.after) for swap in swaps))
        guesses = dict(zip(places, self._guess(places), strict=True))
        return [self._compare(swap, guesses[swap.before, swap.after]) for swap in swaps]

    def _guess(self, places: list[tuple[str, str]]) -> list[torch.Tensor]:
        """For each place, the log-probability of each token."""
        tokenizer = self._tokenizer
        lefts = [[tokenizer.cls_token_id, *self._ids(text.rstrip())[-LONGEST_SIDE:]] for text, _ in places]
        ids = [
            (*left, tokenizer.mask_token_id, *self._ids(text)[:LONGEST_SIDE], tokenizer.sep_token_id)
            for left, (_, text) in zip(lefts, places, strict=True)
        ]
        masked = [states[len(left)] for left, states in zip(lefts, self._reader.recall(ids), strict=True)]
        with fast_inference(self._layers):
            return list(self._model.lm_head(torch.stack(masked).to(self._device)).log_softmax(-1).cpu())

    def _compare(self, swap: Swap, guess: torch.Tensor) -> dict[str, float]:
        space = " " if swap.before[-1:].isspace() else ""
        old, new = self._ids(space + swap.word), self._ids(space + swap.substitute)
        old_score, new_score = guess[old[0]].item(), guess[new[0]].item()
        # A rare word is never expected, but it can be near to the words that are.
        best = guess.topk(BEST_GUESSES)
        expected = best.values.softmax(0) @ self._vectors[best.indices] - self._centre
        old_near, new_near = (
            torch.cosine_similarity(self._vectors[ids].mean(0) - self._centre, expected, dim=0).item()
            for ids in (old, new)
        )
        return {
            "cloze_word": old_score,
            "cloze_substitute": new_score,
            "cloze_loss": (len(old) == len(new) == 1) * max(0.0, old_score - new_score),
            "cloze_openness": -(guess.exp() @ guess).item(),
            "cloze_word_is_split": len(old) > 1,
            "cloze_substitute_is_split": len(new) > 1,
            "cloze_word_is_near": old_near,
            "cloze_substitute_is_near": new_near,
            "cloze_substitute_rarity": torch.tensor(new[0] + 100.0).log().item(),
        }

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]


@cache
def load_cloze(device: str) -> Cloze:
    return Cloze(device)
