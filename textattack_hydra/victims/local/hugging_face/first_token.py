"""Most classifiers read one token of their last layer, so the others need not pass through all of it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

# Where a type keeps its layers, and a layer's products after attention, which treat each token apart.
BERT_LAYOUT = ("encoder.layer", ("attention.output.dense", "intermediate.dense", "output.dense"))
LAYOUTS = {
    "distilbert": ("transformer.layer", ("attention.out_lin", "ffn.lin1", "ffn.lin2")),
    **dict.fromkeys(("bert", "camembert", "electra", "roberta", "xlm-roberta"), BERT_LAYOUT),
}


def last_products(model: Any) -> list[torch.nn.Module]:
    """The modules for `first_token_only`. A user's own class gets none, since it may pool every token."""
    kind = type(model)
    stock = kind.__module__.startswith("transformers.") and kind.__name__.endswith("SequenceClassification")
    if not stock or model.config.model_type not in LAYOUTS or model.config.chunk_size_feed_forward:
        return []
    layers, names = LAYOUTS[model.config.model_type]
    return [model.base_model.get_submodule(layers)[-1].get_submodule(name) for name in names]


@contextmanager
def first_token_only(modules: Sequence[torch.nn.Module]) -> Iterator[None]:
    """Adding the residual broadcasts each product back to the text's length."""
    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1]))
        yield
