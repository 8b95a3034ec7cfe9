from types import SimpleNamespace

import pytest
import torch
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_hydra.victims.local.hugging_face.first_token import LAYOUTS, last_products
from textattack_hydra.victims.local.hugging_face.transformer import PADDING_BLIND, TransformerClassifier
from textattack_hydra.victims.local.load import without_needless_padding
from textattack_hydra.victims.victim import Victim

TEXTS = ["good", "a good film a dull film a good film", "dull film", "a film"]
SMALL = {"vocab_size": 16, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture
def tokenizer(tmp_path):
    (tmp_path / "vocab.txt").write_text(
        "\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "good", "dull", "film"])
    )
    names = ["input_ids", "attention_mask"]
    return transformers.BertTokenizerFast(
        tmp_path / "vocab.txt", model_max_length=24, model_input_names=names
    )


def small_model(kind, **changes):
    torch.manual_seed(0)
    options = SMALL | {"pad_token_id": 0, "initializer_range": 0.5, "intermediate_size": 32} | changes
    if kind == "xlnet":
        options |= {"d_model": 32, "n_head": 2}
    config = transformers.AutoConfig.for_model(kind, **options)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval()


def probabilities(victim, texts):
    return torch.tensor([list(answer.scores.values()) for answer in victim.ask(texts)], dtype=torch.float32)


@pytest.mark.parametrize(
    ("kind", "side"),
    [(kind, "right") for kind in [*sorted(PADDING_BLIND), "convbert", "xlnet"]]
    + [("bert", "left"), ("gpt2", "left")],
)
def test_a_stock_wrapper_keeps_its_answers(tokenizer, kind, side):
    tokenizer.padding_side = side
    stock = HuggingFaceModelWrapper(small_model(kind), tokenizer)
    victim = Victim(without_needless_padding(stock, 32))
    assert (victim.classifier is not stock) == (kind in PADDING_BLIND and side == "right")
    assert torch.allclose(probabilities(victim, TEXTS), stock(TEXTS).softmax(1), atol=1e-4)


@pytest.mark.parametrize(("kind", "pad"), [("bert", 0), ("convbert", 0), ("gpt2", None)])
def test_each_text_gets_the_answer_that_it_would_get_alone(tokenizer, kind, pad):
    model = small_model(kind, pad_token_id=pad, hidden_size=320)  # wide enough for the faster kernel
    alone = torch.cat([model(**tokenizer(text, return_tensors="pt")).logits for text in TEXTS]).softmax(1)
    assert torch.allclose(
        probabilities(Victim(TransformerClassifier(model, tokenizer)), TEXTS), alone, atol=1e-3
    )
    assert not any("forward" in vars(module) for module in model.modules())


@pytest.mark.parametrize("kind", LAYOUTS)
def test_the_last_layer_is_finished_only_for_the_token_that_is_read(tokenizer, kind):
    model, lengths = small_model(kind, num_hidden_layers=2), []
    stock = HuggingFaceModelWrapper(model, tokenizer)
    last_products(model)[1].register_forward_hook(lambda _, __, output: lengths.append(output.shape[1]))
    assert torch.allclose(
        probabilities(Victim(without_needless_padding(stock, 32)), TEXTS), stock(TEXTS).softmax(1), atol=1e-4
    )
    assert lengths == [1, 24]


def test_a_users_class_that_pools_every_token_keeps_its_answers(tokenizer):
    class MeanForSequenceClassification(transformers.BertForSequenceClassification):
        def forward(self, **inputs):
            return SimpleNamespace(logits=self.classifier(self.bert(**inputs).last_hidden_state.mean(dim=1)))

    model = MeanForSequenceClassification(small_model("bert").config).eval()
    expected = model(**tokenizer(TEXTS[1], return_tensors="pt")).logits.softmax(1)
    victim = Victim(TransformerClassifier(model, tokenizer))
    assert torch.allclose(probabilities(victim, TEXTS[1:2]), expected, atol=1e-4)


def test_words_past_the_models_limit_are_out_of_reach(tokenizer):
    classifier = TransformerClassifier(small_model("bert"), tokenizer)
    assert classifier.reach(["good film"], 0) == 9
    assert classifier.reach(["good " * 40], 0) == 22 * 5 - 1
