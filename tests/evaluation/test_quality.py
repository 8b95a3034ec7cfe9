import numpy as np
import pytest
from fake_runs import TEXT, failure, success, summarise, write_run

from textattack_hydra.errors import SetupError
from textattack_hydra.evaluation import quality
from textattack_hydra.evaluation.metrics import load_examples
from textattack_hydra.evaluation.options import MetricOptions
from textattack_hydra.evaluation.quality import JUDGES, choose_judge
from textattack_hydra.networks import encoders, language_model
from textattack_hydra.store.quality import QUALITY
from textattack_hydra.store.run import read_run


def add_quality(folder, wanted):
    quality.add_quality(read_run(folder), wanted)


@pytest.fixture
def measured(monkeypatch):
    """The texts given to a language model whose perplexity is a text's length."""
    texts = []

    class Lengths:
        def __init__(self, name, device):
            self.scale = 2 if name == "double" else 1

        def perplexities(self, batch):
            texts.extend(batch)
            return [self.scale * len(text) for text in batch]

    monkeypatch.setattr(language_model, "LanguageModel", Lengths)
    return texts


def test_each_distinct_text_of_a_success_is_measured_once(tmp_path, measured):
    records = [success(1), success(2), success(1, changed=2, attack="pwws"), failure(3, original="kept")]
    add_quality(write_run(tmp_path, records), MetricOptions(metrics=["perplexity"]))
    add_quality(tmp_path, MetricOptions(metrics=["perplexity"]))
    assert sorted(measured) == sorted([TEXT, records[0]["adversarial"], records[2]["adversarial"]])
    pwws = summarise(tmp_path)["attacks"]["pwws"]
    assert (pwws["original_perplexity"]["value"], pwws["perplexity"]["value"]) == (len(TEXT), len(TEXT) + 2)


def test_a_killed_measurement_goes_on_from_its_last_whole_batch(tmp_path, measured):
    write_run(tmp_path, [success(row, original=f"fine {row}") for row in range(1, 41)])
    add_quality(tmp_path, MetricOptions(metrics=["perplexity"]))
    whole = (tmp_path / QUALITY).read_bytes()
    (tmp_path / QUALITY).write_bytes(whole[: whole.index(b"\n") + 20])
    measured.clear()
    add_quality(tmp_path, MetricOptions(metrics=["perplexity"]))
    assert len(measured) == 2 * (40 - quality.ORIGINALS_AT_ONCE)
    assert (tmp_path / QUALITY).read_bytes() == whole


def test_figures_come_from_the_tool_that_was_asked_last(tmp_path, measured):
    write_run(tmp_path, [success(1)])
    for name, scale in ("single", 1), ("double", 2), ("single", 1):
        add_quality(tmp_path, MetricOptions(metrics=["perplexity"], language_model=name))
        summary = summarise(tmp_path)
        assert summary["quality_tools"] == {"perplexity": name}
        assert summary["attacks"]["hydratext"]["perplexity"]["value"] == scale * len(TEXT)
    assert len(measured) == 4


def test_grammar_counts_the_errors_that_the_attack_added(tmp_path):
    text = "She have a fine cat."
    add_quality(
        write_run(tmp_path, [success(1, original=text, swaps={"fine": "old"})]),
        MetricOptions(metrics=["grammar"]),
    )
    figures = summarise(tmp_path)["attacks"]["hydratext"]
    assert (figures["grammar_errors_added"]["value"], figures["grammar_error_rise"]["value"]) == (1, 1)


def test_an_edit_past_the_encoders_window_lowers_similarity(tmp_path, monkeypatch):
    class ShortSighted:
        def embed(self, texts):
            return np.array([[0, 1] if "okay" in text.split()[:100] else [1, 0] for text in texts])

    monkeypatch.setattr(encoders, "load_encoder", lambda name, device: ShortSighted())
    records = [success(1, original="word " * 120 + "fine"), success(2), success(3, swaps={"good": "nice"})]
    add_quality(write_run(tmp_path, records), MetricOptions(metrics=["similarity"]))
    assert list(load_examples(tmp_path)["similarity"]) == pytest.approx([0.5**0.5, 0, 1])


def test_the_judge_is_never_the_searchs_own_encoder():
    assert choose_judge(None, None) == choose_judge(None, "minilm") == JUDGES[0]
    assert choose_judge(None, "all-MiniLM-L12-v2") == JUDGES[1]
    with pytest.raises(SetupError, match="cannot also judge"):
        choose_judge("sentence-transformers/all-MiniLM-L6-v2", "minilm")


def test_an_unknown_metric_is_refused_before_any_is_measured(tmp_path):
    with pytest.raises(SetupError, match="no metric 'bleu'"):
        add_quality(write_run(tmp_path, [success(1)]), MetricOptions(metrics=["grammar", "bleu"]))
    assert not (tmp_path / QUALITY).exists()
