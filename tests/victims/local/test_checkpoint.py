import json
import sys

import pytest
import transformers
from numpy.testing import assert_allclose
from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.local.load import load_classifier, model_fingerprint

TEXTS = ["a good film a dull film a good a a dull", "good"]
LONG = ["a good film " * 200 + "dull " * 200]
DECODER = {"num_key_value_heads": 2, "head_dim": 16}
LINEAR = {"rope_type": "linear", "factor": 8.0}


def edit(file, remove=(), **changes):
    kept = {name: value for name, value in json.loads(file.read_text()).items() if name not in remove}
    file.write_text(json.dumps(kept | changes))


def assert_answers(classifier, texts, expected):
    assert_allclose([classifier(texts), classifier.original(texts)], [expected] * 2, atol=1e-4)


def rope(theta, **more):
    return {"rope_type": "default", "rope_theta": theta} | more


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("qwen2", {"rope_theta": 50.0}, rope(50.0)),
        ("llama", {"rope_theta": 50.0, "rope_scaling": LINEAR}, rope(50.0, **LINEAR)),
        (
            "gpt_neox",
            {"rotary_emb_base": 50.0, "rope_theta": 50.0, "rotary_pct": 0.5, "partial_rotary_factor": 0.5},
            rope(50.0, partial_rotary_factor=0.5),
        ),
        (
            "modernbert",
            {"global_rope_theta": 500.0, "local_rope_theta": 20.0},
            {"full_attention": rope(500.0), "sliding_attention": rope(20.0)},
        ),
        (
            "gemma3_text",
            {"rope_theta": 500.0, "rope_local_base_freq": 20.0},
            {"full_attention": rope(500.0), "sliding_attention": rope(20.0)},
        ),
    ],
)
def test_rope_parameters_are_followed(build, tokenizer, save, own_scores, kind, old, new):
    model = build(kind, **DECODER, **old)
    folder = save(model, tokenizer)
    edit(folder / "config.json", remove=[*old, "rope_theta", "partial_rotary_factor"], rope_parameters=new)
    assert_answers(load_classifier(folder), TEXTS, own_scores(model, TEXTS))
    with pytest.raises(SetupError, match="without its rope_parameters"):
        load_classifier(transformers.pipeline("text-classification", str(folder)))
    assert_answers(
        load_classifier(transformers.pipeline("text-classification", str(folder), model_kwargs=old)),
        TEXTS,
        own_scores(model, TEXTS),
    )


def test_rope_parameters_that_cannot_be_followed_are_refused_by_name(build, tokenizer, save):
    folder = save(build("modernbert"), tokenizer)
    edit(folder / "config.json", rope_parameters={"full_attention": rope(500.0, **LINEAR)})
    with pytest.raises(SetupError, match=r"rope_parameters .* \(full_attention.rope_scaling\)"):
        load_classifier(folder)


@pytest.mark.parametrize(
    "settings",
    [
        {"tokenizer_class": "BertTokenizer"},
        {"tokenizer_class": "TokenizersBackend"},
        {"tokenizer_class": "Qwen2Tokenizer", "extra_special_tokens": ["[SEP]"], "add_prefix_space": None},
    ],
)
def test_a_tokenizer_from_transformers_5_loads(build, tokenizer, save, own_scores, settings):
    model = build("distilbert")
    folder = save(model, tokenizer)
    for name in ("vocab.txt", "special_tokens_map.json"):
        (folder / name).unlink()
    common = {"backend": "tokenizers", "pad_token": "[PAD]", "unk_token": "[UNK]"}
    (folder / "tokenizer_config.json").write_text(json.dumps(common | settings))
    assert_answers(load_classifier(folder), TEXTS, own_scores(model, TEXTS))


@pytest.mark.parametrize(
    ("kind", "positions", "stated", "limit"),
    [
        ("modernbert", 8192, None, 8192),
        ("bert", 640, None, 640),
        ("bert", 640, 128, 128),
        ("roberta", 514, 514, 512),
        ("roberta", 130, None, 128),
        ("mpnet", 130, None, 128),
    ],
)
def test_a_text_is_cut_at_the_models_own_limit(
    build, tokenizer, save, own_scores, kind, positions, stated, limit
):
    model = build(kind, max_position_embeddings=positions)
    tokenizer.model_max_length = stated or tokenizer.model_max_length
    classifier = load_classifier(save(model, tokenizer))
    assert classifier.max_length == limit
    assert_answers(classifier, LONG, own_scores(model, LONG, truncation=True, max_length=limit))


@pytest.mark.parametrize(("kind", "positions", "limit"), [("bert", 640, 512), ("roberta", 130, 128)])
def test_a_wrapper_cuts_where_textattack_does_unless_that_would_raise(
    build, tokenizer, own_scores, kind, positions, limit
):
    model = build(kind, max_position_embeddings=positions)
    classifier = load_classifier(HuggingFaceModelWrapper(model, tokenizer))
    assert_answers(classifier, LONG, own_scores(model, LONG, truncation=True, max_length=limit))


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
def test_a_folder_without_a_tokenizer_says_so(build, save, kind):
    with pytest.raises(SetupError, match=r"has no tokenizer .* `tokenizer.save_pretrained`"):
        load_classifier(save(build(kind)))


def test_an_adapter_without_peft_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    (tmp_path / "adapter_config.json").write_text("{}")
    with pytest.raises(SetupError, match="pip install peft"):
        load_classifier(tmp_path)


def test_an_adapter_brings_its_own_head(build, tokenizer, save, own_scores):
    peft = pytest.importorskip("peft")
    base = save(build().bert, tokenizer, name="base")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(str(base), num_labels=3)
    adapted = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)).eval()
    first, second = (load_classifier(folder) for folder in [save(adapted)] * 2)
    assert_answers(first, TEXTS, own_scores(adapted, TEXTS))
    assert model_fingerprint(None, first) == model_fingerprint(None, second)
