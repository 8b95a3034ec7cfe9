import pytest
import torch
from transformers import AutoModelForSequenceClassification

from textattack_hydra.networks import precision
from textattack_hydra.networks.passages import PassageReader
from textattack_hydra.networks.precision import in_bfloat16, pays, roughly


@pytest.fixture
def model(tiny_bert):
    return AutoModelForSequenceClassification.from_pretrained(tiny_bert).eval()


def test_the_copy_rounds_all_but_its_output_layer(model):
    rough, tokens = in_bfloat16(model), torch.tensor([[2, 7, 9, 3]])
    assert (model.dtype, rough.dtype, rough(tokens).logits.dtype) == (
        torch.float32,
        torch.bfloat16,
        torch.float32,
    )
    torch.testing.assert_close(rough(tokens).logits, model(tokens).logits, atol=0.1, rtol=0)


def test_a_passage_reads_the_same_in_any_batch_and_each_precision_has_its_own_memory(model):
    reader, short = PassageReader(model.bert, 0, model.device), (2, 7, 3)
    with roughly():
        (rough,) = reader.recall([short])
    _, full = reader.recall([(2, 8, 9, 10, 3), short])
    torch.testing.assert_close(full, reader.read([short])[0])
    assert 0 < (rough - full).abs().max() < 0.1
    assert reader.recall([short])[0] is full


@pytest.mark.parametrize(("rough", "expected"), [([9, 1, 5], True), ([3, 3, 3], False)])
def test_a_trial_goes_by_the_best_times(monkeypatch, rough, expected):
    monkeypatch.setattr(precision, "_seconds", lambda work: work())
    assert pays([4, 40, 4].pop, list(rough).pop) == expected
