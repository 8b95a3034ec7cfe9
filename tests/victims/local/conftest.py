import pytest
import torch
import transformers

SMALL = {"vocab_size": 16, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture
def tokenizer(tmp_path):
    """It states no limit on length."""
    words = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "a", "good", "dull", "film"]
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    return transformers.BertTokenizerFast(
        tmp_path / "vocab.txt", model_input_names=["input_ids", "attention_mask"]
    )


@pytest.fixture
def build():
    def random_model(kind="bert", **changes):
        options = SMALL | {"pad_token_id": 1, "initializer_range": 0.3, "intermediate_size": 32} | changes
        config = transformers.AutoConfig.for_model(kind, **options)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return transformers.AutoModelForSequenceClassification.from_config(config).eval()

    return random_model


@pytest.fixture
def save(tmp_path):
    def folder_of(*parts, name="model"):
        for part in parts:
            part.save_pretrained(tmp_path / name)
        return tmp_path / name

    return folder_of


@pytest.fixture
def own_scores(tokenizer):
    def scores(model, texts, **options):
        encoded = [tokenizer([text], return_tensors="pt", **options) for text in texts]
        return torch.cat([model(**inputs).logits for inputs in encoded]).softmax(1).detach().numpy()

    return scores
