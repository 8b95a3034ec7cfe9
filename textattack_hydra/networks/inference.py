"""Running torch models quickly: batches with little padding, and the faster CPU kernel."""

import math
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import torch

from textattack_hydra.errors import SetupError

# About as many tokens as one more call to the model costs.
SPARE_PADDING = {"cpu": 48}
ACCELERATOR_SPARE_PADDING = 4096
# Below this many weights, oneDNN's set-up costs more than it saves.
LARGE_LAYER = 100_000
HAS_ONEDNN = platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()
# Without AVX-512, oneDNN is ahead only on a few tokens, and MKL is a sixth faster on full batches.
ONEDNN_TOKENS = math.inf if torch.backends.cpu.get_cpu_capability() == "AVX512" else 64


def check_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise SetupError(f"The device {name!r} cannot be used: {reason}") from error


def length_batches(
    lengths: Sequence[int], batch_size: int, device: torch.device, pads: bool = True
) -> Iterator[list[int]]:
    """Group indices by length, starting a new batch where padding would cost more than a call."""
    spare = SPARE_PADDING.get(device.type, ACCELERATOR_SPARE_PADDING) if pads else 0
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if len(batch) == batch_size or len(batch) * lengths[index] - tokens > spare:
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch


@contextmanager
def evaluating(model: object) -> Iterator[None]:
    """Switch a torch model's dropout off for a while, and leave each module's mode as it was."""
    training = [m for m in model.modules() if m.training] if isinstance(model, torch.nn.Module) else []
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


def large_layers(model: torch.nn.Module) -> list[torch.nn.Linear]:
    """The layers for `fast_inference`: plain, dense and not already hooked by another library."""
    return [
        layer
        for layer in model.modules()
        if HAS_ONEDNN
        and type(layer) is torch.nn.Linear
        and type(layer.weight) is torch.nn.Parameter
        and layer.weight.numel() >= LARGE_LAYER
        and "forward" not in vars(layer)
    ]


@contextmanager
def fast_inference(layers: Sequence[torch.nn.Linear]) -> Iterator[None]:
    """Run without gradients, and float32 layers through oneDNN.

    Torch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. The weights are
    read in place, so a model that is being trained stays current.
    """
    on_cpu = [layer for layer in layers if layer.weight.is_cpu and layer.weight.dtype == torch.float32]
    for layer in on_cpu:
        vars(layer)["forward"] = partial(_onednn_linear, layer)
    try:
        with torch.no_grad():
            yield
    finally:
        for layer in on_cpu:
            vars(layer).pop("forward", None)


def _onednn_linear(layer: torch.nn.Linear, values: torch.Tensor) -> torch.Tensor:
    if values.shape[:-1].numel() > ONEDNN_TOKENS:
        return torch.nn.Linear.forward(layer, values)
    product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
        values, layer.weight, layer.bias, "none", [], ""
    )
    return product
