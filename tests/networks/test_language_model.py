import math

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.language_model import LanguageModel


@pytest.fixture(scope="module")
def language_model(tmp_path_factory):
    """An untrained GPT-2 that knows the words a, b and c, and reads 8 tokens."""
    folder = tmp_path_factory.mktemp("gpt2")
    tokenizer = Tokenizer(models.WordLevel({"<s>": 0, "a": 1, "b": 2, "c": 3}, unk_token="<s>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>").save_pretrained(folder)
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=4, n_positions=8, n_embd=8, n_layer=1, n_head=1, initializer_range=0.5)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return LanguageModel(str(folder))


def loss(language_model, tokens):
    tokens = torch.tensor([tokens])
    return language_model.model(tokens, labels=tokens).loss.detach()


def test_a_batch_gives_each_text_the_models_own_loss(language_model):
    expected = [float(loss(language_model, tokens).exp()) for tokens in ([0, 2], [0, 1, 2, 3, 1])]
    *found, empty = language_model.perplexities(["b", "a b c a", ""])
    assert found == pytest.approx(expected, rel=1e-4)
    assert empty is None


def test_every_token_of_a_text_past_the_window_counts_once(language_model):
    total = 7 * loss(language_model, [0, 1, 1, 1, 1, 1, 1, 2]) + 2 * loss(language_model, [2, 3, 3])
    assert language_model.perplexities(["a a a a a a b c c"]) == pytest.approx(
        [math.exp(total / 9)], rel=1e-4
    )


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(SetupError, match="loaded for perplexity"):
        LanguageModel(str(tmp_path))
