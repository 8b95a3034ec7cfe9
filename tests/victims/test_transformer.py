import pytest
import torch
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_hydra.victims.transformer import PADDING_BLIND, TransformerClassifier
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
    return torch.tensor([answer.probabilities for answer in victim.ask(texts)], dtype=torch.float32)


@pytest.mark.parametrize(
    ("kind", "side"),
    [(kind, "right") for kind in [*sorted(PADDING_BLIND), "convbert", "xlnet"]]
    + [("bert", "left"), ("gpt2", "left")],
)
def test_a_stock_wrapper_keeps_its_answers(tokenizer, kind, side):
    tokenizer.padding_side = side
    stock = HuggingFaceModelWrapper(small_model(kind), tokenizer)
    victim = Victim(stock)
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


def test_words_past_the_models_limit_are_out_of_reach(tokenizer):
    classifier = TransformerClassifier(small_model("bert"), tokenizer)
    assert classifier.reach(["good film"], 0) == 9
    assert classifier.reach(["good " * 40], 0) == 22 * 5 - 1
