"""Running a network in bfloat16, and finding out whether that pays."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import torch
import transformers

from textattack_hydra.networks.inference import fast_inference, large_layers

LEAST_GAIN = 1.5  # a smaller one would go on asking about near ties again
TRIALS = 3  # the first of which sets the kernels up
TRIAL_BATCH = (16, 24)  # texts, and tokens in each

_ROUGH = ContextVar("rough", default=False)
is_rough = _ROUGH.get


def computes_bfloat16(device: torch.device) -> bool:
    """Where torch has no kernels for it, bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # torch answers for the current GPU
            return torch.cuda.is_bf16_supported(including_emulation=False)
    has_onednn = device.type == "cpu" and torch.backends.mkldnn.is_available()
    return bool(has_onednn and torch.ops.mkldnn._is_mkldnn_bf16_supported())


@contextmanager
def roughly(rough: bool = True) -> Iterator[None]:
    """Meanwhile every `Helper` runs in bfloat16, or in full precision."""
    token = _ROUGH.set(rough)
    try:
        yield
    finally:
        _ROUGH.reset(token)


class Helper:
    """A helper model's layers. Their copy in bfloat16 is made when it is first needed."""

    def __init__(self, network: torch.nn.Module) -> None:
        self._full, self._layers = network, large_layers(network)

    @cached_property
    def _rough(self) -> torch.nn.Module:
        return copy.deepcopy(self._full).to(torch.bfloat16)

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        network = self._rough if is_rough() else self._full  # copied before its layers are patched
        with fast_inference(self._layers):
            return network(*inputs, **named)


def in_bfloat16(classifier: Any) -> Any:
    """A copy whose output layer keeps its precision: rounded logits would hide what most edits do."""
    rough = copy.deepcopy(classifier).to(torch.bfloat16)
    for name, layer in classifier.named_modules():
        if type(layer) is torch.nn.Linear and layer.out_features == classifier.config.num_labels:
            output = copy.deepcopy(layer)
            output.register_forward_pre_hook(lambda layer, inputs: inputs[0].to(layer.weight.dtype))
            rough.set_submodule(name, output)
    return rough


def pays(full: Callable[[], object], rough: Callable[[], object]) -> bool:
    """Each is timed at its best and in turn, since other work on the machine comes and goes."""
    rounds = [(_seconds(full), _seconds(rough)) for _ in range(TRIALS)]
    slow, quick = map(min, zip(*rounds, strict=True))
    return slow > LEAST_GAIN * quick


def pays_for_helpers(device: torch.device) -> bool:
    """Tried on one layer of BERT, as the validator's models are made of."""
    with torch.random.fork_rng(devices=[]):
        config = transformers.BertConfig(vocab_size=1, num_hidden_layers=1)
        helper = Helper(transformers.BertModel(config).to(device).eval())
    tokens = torch.zeros(TRIAL_BATCH, dtype=torch.long, device=device)

    def read() -> None:
        helper(tokens, tokens + 1).pooler_output.cpu()  # which waits for a GPU

    return pays(read, roughly()(read))


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
