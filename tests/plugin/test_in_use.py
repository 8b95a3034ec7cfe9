"""What people do with a recipe besides building it on a function."""

import sys
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import pytest
import textattack
import torch
import transformers
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from servers import serve
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from textattack.attack_results import SuccessfulAttackResult
from textattack.commands import textattack_cli
from textattack.constraints.pre_transformation import StopwordModification
from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_hydra import FastSearch, HydraText, ScoreBasedGoal
from textattack_hydra.attack.gate import Gate
from textattack_hydra.errors import SetupError
from textattack_hydra.substitutes.load import load_substitutes
from toys import TABLE, Counting, praise, toy_labels, toy_scores, toy_similarity, write_rows

TEXT = "it is a good film"
TWO_EDITS = "a good and lovely little film"
ROWS_FILE = """import textattack
rows = [("it is a good film", 1), ("it is a dull film", 0)] * 2
dataset = train_dataset = eval_dataset = textattack.datasets.Dataset(rows{})
"""


def build(model=toy_scores, **options):
    defaults = {"substitutes": TABLE, "similarity": toy_similarity, "max_modification_rate": 1, "seed": 0}
    return HydraText.build(model, **defaults | options)


def test_a_replaced_goal_is_used():
    def three_classes(texts):
        return [[-abs(2 - praise(text) - label) for label in range(3)] for text in texts]

    attack = build(three_classes)
    assert attack.attack(TWO_EDITS, 0).perturbed_result.output == 1
    attack.goal_function = ScoreBasedGoal(three_classes, target=2)
    assert attack.attack(TWO_EDITS, 0).perturbed_result.output == 2


def test_every_other_replaced_part_is_used():
    attack = build()
    attack.transformation = load_substitutes({"good": ["nice"]})
    assert attack.attack(TEXT, 1).perturbed_text() == "it is a nice film"
    attack.search_method = FastSearch(toy_similarity)
    assert attack.attack(TEXT, 1).stop_reason == "proven minimal"
    attack.search_method = textattack.search_methods.GreedySearch()
    assert attack.attack(TEXT, 1).perturbed_text() == "it is a nice film"
    attack.goal_function = textattack.goal_functions.UntargetedClassification(Counting())
    assert isinstance(attack.attack(TEXT, 1), SuccessfulAttackResult)
    attack.constraints.append(StopwordModification({"good"}))
    assert not isinstance(attack.attack(TEXT, 1), SuccessfulAttackResult)


def test_an_estimator_a_folder_and_a_file_are_models(tiny_bert, tmp_path):
    estimator = make_pipeline(CountVectorizer(), MultinomialNB())
    estimator.fit(["good", "fine decent"], ["positive", "negative"])
    (tmp_path / "toy.py").write_text("from toys import toy_scores as model")
    for model in (estimator, tiny_bert, str(tiny_bert), f"{tmp_path}/toy.py:model"):
        assert [edit["original"] for edit in build(model).attack(TEXT, 1).edits] == ["good"]


def test_a_url_is_a_model_and_takes_its_options(monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up-key")
    options = {"classes": ["negative", "positive"], "request_field": "input", "api_key_env": "MY_KEY"}
    with serve(lambda request: {"label": toy_labels([request.json["input"]])[0]}) as server:
        result = build(server.url, mode="decision", **options).attack(TEXT, 1)
    assert (result.perturbed_result.output, result.num_queries) == (0, len(server.requests))
    assert server.requests[0].headers["Authorization"] == "Bearer made-up-key"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (7, {}, "must be a function"),
        (toy_scores, {"api_key_env": "MY_KEY"}, "api_key_env is only for"),
        (toy_scores, {"time_limit": -1}, "time limit"),
    ],
)
def test_a_mistake_is_named_when_the_recipe_is_built(model, options, message):
    with pytest.raises(SetupError, match=message):
        build(model, **options)


@pytest.mark.parametrize("pad_token", [None, "[PAD]"])
def test_a_model_that_textattacks_wrapper_cannot_pad_gives_its_own_scores(tiny_bert, pad_token):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert, model_input_names=["input_ids"])
    tokenizer.pad_token = pad_token
    positions = 16 if pad_token else 512
    config = transformers.GPT2Config(len(tokenizer), positions, n_embd=8, n_layer=1, n_head=1)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.GPT2ForSequenceClassification(config).eval()
    scores = model(**tokenizer(TEXT, return_tensors="pt")).logits.softmax(dim=1)[0]
    result = build(HuggingFaceModelWrapper(model, tokenizer)).attack(TEXT, int(scores.argmax()))
    assert list(result.original_result.raw_output) == pytest.approx(scores.tolist(), abs=1e-5)
    assert result.stop_reason == "converged"


def test_the_logged_score_is_the_objective_and_the_models_own_is_in_the_result(tmp_path):
    result = build(lambda texts: [[0.1, 0.9] if praise(t) else [0.6, 0.4] for t in texts]).attack(TEXT, 1)
    logger = textattack.loggers.CSVLogger(str(tmp_path / "log.csv"))
    logger.log_attack_result(result)
    logger.flush()
    (row,) = pd.read_csv(tmp_path / "log.csv").itertuples()
    assert (row.original_score, row.perturbed_score) == pytest.approx((0.1, 1))
    assert list(result.perturbed_result.raw_output) == pytest.approx([0.6, 0.4])


def test_each_example_has_its_own_time_limit(monkeypatch):
    victim = Counting()  # each text takes it a second

    def gate(*limits, route):
        return Gate(*limits, clock=lambda: len(victim.seen), route=route)

    monkeypatch.setattr("textattack_hydra.plugin.goals.Gate", gate)
    attack = build(victim, time_limit=2)
    results = [attack.attack(f"{TWO_EDITS} that is great", 1) for _ in range(2)]
    assert [result.stop_reason for result in results] == ["timed out"] * 2
    assert 1 < results[0].num_queries == results[1].num_queries


@pytest.fixture
def run(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.py").write_text(ROWS_FILE.format(""))

    def run(command):
        monkeypatch.setattr(sys, "argv", ["textattack", *command.format(model=tiny_bert).split()])
        textattack_cli.main()

    return run


# The next three hold the manual's table of TextAttack's own errors, and its remedies, to the truth.
def test_training_on_a_file_needs_its_columns_as_a_tuple(run):
    train = """train --model-name-or-path {model} --dataset-from-file rows.py --attack hydratext
        --num-epochs 1 --num-clean-epochs 0 --model-max-length 16 --query-budget-train 20"""
    with pytest.raises(TypeError, match="can only concatenate list"):
        run(train)
    Path("rows.py").write_text(ROWS_FILE.format(', input_columns=("text",)'))
    run(f"{train} --output-dir trained")
    assert Path("trained/best_model/config.json").exists()


def test_a_checkpoint_resumes_only_from_python(run, tiny_bert):
    run(
        "attack --recipe hydratext --model-from-huggingface {model} --dataset-from-file rows.py -n 4 "
        "--checkpoint-interval 3 --query-budget 20"
    )
    (path,) = Path("checkpoints").iterdir()
    with pytest.raises(AttributeError, match="attack_args"):
        run(f"attack-resume -f {path}")
    checkpoint = textattack.shared.AttackCheckpoint.load(path)
    dataset = textattack.shared.utils.load_module_from_file("rows.py").dataset
    assert (
        len(textattack.Attacker.from_checkpoint(build(tiny_bert), dataset, checkpoint).attack_dataset()) == 4
    )


def test_a_data_set_file_is_python(run):
    write_rows(Path("rows.csv"))
    with pytest.raises(ValueError, match="Failed to import file"):
        run("attack --recipe hydratext --model-from-huggingface {model} --dataset-from-file rows.csv")


def test_every_requirement_installs_on_the_oldest_python_that_is_allowed():
    ours = distribution("textattack-hydra")
    oldest = ours.metadata["Requires-Python"].removeprefix(">=")
    needed = [each.name for each in map(Requirement, ours.requires) if not each.marker]
    allowed = {name: SpecifierSet(distribution(name).metadata.get("Requires-Python", "")) for name in needed}
    assert [name for name in needed if oldest not in allowed[name]] == []
