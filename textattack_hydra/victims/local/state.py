"""Digests of a model's whole state, the same in every process. Code from outside its libraries has none."""

import hashlib
import inspect
import json
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
import torch

LIBRARIES = {
    *("builtins", "collections", "copyreg", "functools", "re", "numpy", "scipy", "sklearn", "_loss"),
    *("torch", "transformers", "peft"),
}
# These tell of where and when an object was loaded or used, and not of its answers.
INCIDENTAL = {"_name_or_path", "transformers_version", "base_model_name_or_path", "_stop_words_id"}


class _OutOfSight(Exception):
    pass


def estimator_digest(estimator: Any) -> str | None:
    return _digest_or_none(estimator)


def transformer_digest(model: Any, tokenizer: Any, settings: Any) -> str | None:
    is_hooked = (m._forward_hooks or m._forward_pre_hooks or "forward" in vars(m) for m in model.modules())
    if not tokenizer.is_fast or any(is_hooked):
        return None
    # A call leaves its truncation and padding behind in the tokenizer.
    rules = json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None}
    options = ("model_max_length", "model_input_names", "truncation_side", "padding_side", "pad_token_id")
    return _digest_or_none(
        [
            [type(module) for module in model.modules()],
            dict(model.state_dict()),
            model.config.to_dict(),
            {name: adapter.to_dict() for name, adapter in getattr(model, "peft_config", {}).items()},
            [type(tokenizer), json.dumps(rules), *(getattr(tokenizer, name) for name in options)],
            settings,
        ]
    )


def _digest_or_none(value: Any) -> str | None:
    try:
        return _digest(value).hex()
    except _OutOfSight, RecursionError, TypeError:  # the last: it cannot be taken apart
        return None


def _digest(value: Any) -> bytes:
    digest = hashlib.sha256(type(value).__name__.encode())
    for part in _parts(value):
        digest.update(part)
    return digest.digest()


def _parts(value: Any) -> Iterator[Any]:
    """A pickle would not do: its bytes depend on the order of sets and on which objects are shared."""
    is_code = inspect.isclass(value) or (inspect.isroutine(value) and not inspect.ismethod(value))
    home = (value if is_code else type(value)).__module__ or ""
    if home.partition(".")[0] not in LIBRARIES:
        raise _OutOfSight
    if is_code:
        yield f"{home}.{value.__qualname__}".encode()
    elif value is None or isinstance(value, str | bytes | int | float | np.generic | np.dtype | np.ufunc):
        yield repr(value).encode()
    elif isinstance(value, torch.Tensor):
        if value.is_meta or value.is_quantized:
            raise _OutOfSight
        yield f"{value.dtype}{value.shape}".encode()
        yield value.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufSU":
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, np.ndarray):  # of objects, or of records, between whose fields lies stray memory
        fields = value.dtype.names
        yield _digest([value[name] for name in fields] if fields else value.tolist())
    elif isinstance(value, Mapping):
        yield from sorted(_digest(item) for item in value.items() if item[0] not in INCIDENTAL)
    elif isinstance(value, Set):
        yield from sorted(map(_digest, value))
    elif isinstance(value, list | tuple):
        yield from map(_digest, value)
    else:
        yield _digest(value.__reduce_ex__(4))
