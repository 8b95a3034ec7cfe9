"""torch's `meta` device stands in for a GPU: it holds no numbers, but says where a tensor went."""

import weakref
from contextlib import contextmanager

import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper
from transformers import TextClassificationPipeline

from textattack_hydra.networks.precision import computes_bfloat16
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.local.training import OneDeviceArguments
from textattack_hydra.victims.victim import Victim


@pytest.mark.parametrize("network", ["bert", "gpt2"])
@pytest.mark.parametrize("kind", ["folder", TextClassificationPipeline, HuggingFaceModelWrapper])
def test_the_model_goes_to_the_device_that_was_named(build, tokenizer, save, kind, network):
    model = build(network)
    given = save(model, tokenizer) if kind == "folder" else kind(model=model, tokenizer=tokenizer)
    assert load_classifier(given, "meta").model.device.type == "meta"
    if kind is TextClassificationPipeline:
        assert given.device.type == "meta"


@pytest.fixture
def gpus(monkeypatch):
    """Four of them, of which the third is the current one."""
    state = {"current": 2}

    @contextmanager
    def as_current(device):
        before, state["current"] = state["current"], device.index
        yield
        state["current"] = before

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: state.update(current=device.index))
    monkeypatch.setattr(torch.cuda, "device", as_current)
    return state


def test_bfloat16_is_looked_for_on_the_gpu_that_was_named(gpus, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: gpus["current"] == 1)
    assert [computes_bfloat16(torch.device("cuda", n)) for n in range(3)] == [False, True, False]


def test_the_trainer_takes_one_of_several_gpus(tmp_path, gpus):
    arguments = OneDeviceArguments(
        str(tmp_path), device_name="cuda:1", per_device_train_batch_size=8, report_to="none"
    )
    assert (str(arguments.device), arguments.n_gpu, arguments.train_batch_size) == ("cuda:1", 1, 8)
    assert gpus["current"] == 2


def test_a_batch_that_runs_out_of_memory_frees_it_for_its_halves():
    held = weakref.WeakSet()

    def model(texts):
        held.add(activations := torch.zeros(len(texts)))
        if sum(map(len, held)) > 3:
            raise torch.OutOfMemoryError
        return [[0.2, 0.8]] * len(activations)

    assert all(answer.label for answer in Victim.of(model).ask_exactly(["text"] * 8))
