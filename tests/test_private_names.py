"""The private names of other libraries that the package relies on, for want of public ones."""

import inspect

import pytest
import torch
from textattack import attack_args, search_methods, transformations

from textattack_hydra.networks import inference, precision


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (attack_args._CommandLineAttackArgs, "_add_parser_args", 1),
        (transformations.WordSwap, "_get_transformations", 3),
        (transformations.WordSwap, "_get_replacement_words", 2),
        (transformations.WordSwapHowNet, "_get_replacement_words", 3),
        (search_methods.ParticleSwarmOptimization, "_turn", 5),
        (search_methods.ParticleSwarmOptimization, "_compute_change_ratio", 4),
        (search_methods.ParticleSwarmOptimization, "_perturb", 3),
    ],
)
def test_textattack_has_the_methods_that_are_called_or_overridden(owner, name, parameters):
    assert len(inspect.signature(getattr(owner, name)).parameters) == parameters


@pytest.mark.skipif(not inference.HAS_ONEDNN, reason="the operators are used on x86 alone")
def test_torch_has_the_onednn_operators():
    layer, values = torch.nn.Linear(400, 400), torch.ones(2, 400)
    expected = layer(values)
    with inference.fast_inference(inference.large_layers(layer)):
        assert "forward" in vars(layer)
        assert torch.allclose(layer(values), expected, atol=1e-5)
    assert precision.computes_bfloat16(torch.device("cpu")) in (True, False)


def test_ray_starts_its_api_server_through_the_method_that_is_replaced():
    node = pytest.importorskip("ray._private.node").Node
    assert "self.start_api_server(" in inspect.getsource(node.start_head_processes)
    assert "ENABLE_RAY_CLUSTER" in inspect.getsource(
        pytest.importorskip("ray._private.services").get_node_ip_address
    )
