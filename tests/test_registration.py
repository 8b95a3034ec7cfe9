import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from textattack import CommandLineAttackArgs, CommandLineTrainingArgs, attack_args
from textattack.attack_results import SuccessfulAttackResult
from textattack.commands import textattack_cli
from textattack.models.wrappers import ModelWrapper

import textattack_hydra
from textattack_hydra_hook import names

RECIPE_FILES = sorted((Path(__file__).parents[1] / "recipes").glob("*.py"))
TEXT = "a good little film"


class ThreeClasses(ModelWrapper):
    """Class 0 while TEXT has both "good" and "film", class 1 with one of them, class 2 with neither."""

    model = None

    def __call__(self, texts):
        lost = [2 - len({"good", "film"} & set(text.split())) for text in texts]
        return np.array([[0.8, 0.15, 0.05], [0.1, 0.6, 0.3], [0.05, 0.15, 0.8]])[lost]


def build_attack(*options):
    parser = CommandLineAttackArgs._add_parser_args(argparse.ArgumentParser())
    args = CommandLineAttackArgs(**vars(parser.parse_args(options)))
    return CommandLineAttackArgs._create_attack_from_args(args, ThreeClasses())


def run_python(home, code, *flags):
    """The JSON that `code` prints last, in a new process for a user whose NLTK downloads all failed."""
    marker = home / ".cache" / "textattack" / "post_install_check_3"
    marker.parent.mkdir(parents=True)
    marker.touch()
    environment = {**os.environ, "HOME": str(home), "USERPROFILE": str(home)}
    environment.pop("TA_CACHE_DIR", None)
    if "-S" in flags:
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, *flags, "-c", f"import json, sys\n{code}"]
    process = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def plain_install(tmp_path_factory):
    code = """
at_start = [name for name in sys.modules if name.startswith("textattack")]
import importlib.util, nltk
nltk.data.path.clear()
importlib.util.find_spec("textattack")
import textattack
print(json.dumps({
    "at_start": at_start,
    "recipes": textattack.attack_args.ATTACK_RECIPE_NAMES,
    "stop_words": nltk.corpus.stopwords.words("english"),
    "loader": type(textattack.__loader__).__name__,
}))
"""
    return run_python(tmp_path_factory.mktemp("home"), code)


@pytest.fixture(scope="module")
def plugin_first_without_the_startup_file(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    own_list = home / "nltk_data" / "corpora" / "stopwords" / "english"
    own_list.parent.mkdir(parents=True)
    own_list.write_text("mine\n")
    code = """
import textattack_hydra
heavy = [name for name in ("torch", "textattack", "nltk") if name in sys.modules]
import nltk, os
nltk.data.path[:] = [os.path.abspath("nltk_data")]
from textattack_hydra import HydraText
import textattack
print(json.dumps({
    "heavy": heavy,
    "recipes": textattack.attack_args.ATTACK_RECIPE_NAMES,
    "stop_words": nltk.corpus.stopwords.words("english"),
    "private_copy": os.path.exists(".cache/textattack-hydra/nltk_data"),
}))
"""
    return run_python(home, code, "-S")


@pytest.fixture(scope="module")
def textattack_first_without_the_startup_file(tmp_path_factory):
    code = """
from textattack_hydra_hook import stopwords
stopwords.run()
from textattack.attack_args import ATTACK_RECIPE_NAMES
before = dict(ATTACK_RECIPE_NAMES)
import textattack_hydra
print(json.dumps({"before": before, "recipes": ATTACK_RECIPE_NAMES}))
"""
    return run_python(tmp_path_factory.mktemp("home"), code, "-S")


@pytest.mark.parametrize(
    "process",
    ["plain_install", "plugin_first_without_the_startup_file", "textattack_first_without_the_startup_file"],
)
def test_the_recipe_is_registered_whichever_is_imported_first(process, request):
    assert request.getfixturevalue(process)["recipes"]["hydratext"] == "textattack_hydra.HydraText"


def test_starting_python_loads_only_the_hook(plain_install):
    assert plain_install["at_start"] == ["textattack_hydra_hook"]


def test_textattack_keeps_its_own_loader(plain_install):
    assert plain_install["loader"] == "SourceFileLoader"


def test_importing_the_package_loads_nothing_heavy(plugin_first_without_the_startup_file):
    assert plugin_first_without_the_startup_file["heavy"] == []


def test_missing_stop_words_are_supplied(plain_install):
    assert len(plain_install["stop_words"]) == 198
    assert {"the", "wouldn't"} < set(plain_install["stop_words"])


def test_the_users_own_stop_words_are_left_alone(plugin_first_without_the_startup_file):
    assert plugin_first_without_the_startup_file["stop_words"] == ["mine"]
    assert not plugin_first_without_the_startup_file["private_copy"]


def test_built_in_recipes_keep_their_names(textattack_first_without_the_startup_file):
    before, after = (textattack_first_without_the_startup_file[key] for key in ("before", "recipes"))
    assert "textfooler" in before
    assert {name: value for name, value in after.items() if name not in names.RECIPES} == before


def test_a_built_in_recipe_still_attacks():
    result = build_attack("--recipe", "deepwordbug").attack(TEXT, 0)
    assert isinstance(result, SuccessfulAttackResult)


@pytest.mark.parametrize("recipe", ["hydra", "hydratextt^target=2", "deepwordbug^use_all_transformations=0"])
def test_the_parser_still_refuses_other_recipes(recipe, capsys):
    with pytest.raises(SystemExit):
        build_attack("--recipe", recipe)
    assert "invalid choice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("feature", "table"),
    [
        ("attack-recipes", names.RECIPES),
        ("search-methods", names.SEARCH_METHODS),
        ("goal-functions", names.GOAL_FUNCTIONS),
        ("transformations", names.TRANSFORMATIONS),
    ],
)
def test_textattack_lists_the_names_and_each_leads_to_a_class(feature, table, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["textattack", "list", feature, "--plain"])
    textattack_cli.main()
    listed = capsys.readouterr().out.splitlines()
    for name, export in table.items():
        assert f"{name} (textattack_hydra.{export})" in listed
        assert isinstance(getattr(attack_args.textattack_hydra, export), type)


@pytest.mark.parametrize("name", textattack_hydra.__all__)
def test_every_export_exists(name):
    assert getattr(textattack_hydra, name).__name__ == name


@pytest.mark.parametrize(
    ("recipe", "reached"),
    [("hydratext", 1), ("hydratext^target=2,max_modification_rate=0.5", 2), ("hydratext-fast^seed=3", 1)],
)
def test_a_recipe_takes_parameters(recipe, reached):
    result = build_attack("--recipe", recipe).attack(TEXT, 0)
    assert isinstance(result, SuccessfulAttackResult)
    assert result.perturbed_result.output == reached


@pytest.mark.parametrize("goal", names.GOAL_FUNCTIONS)
def test_the_search_method_works_with_each_goal_by_name(goal):
    parts = f"--search-method hydratext --goal-function {goal} --transformation hydratext-wordnet"
    attack = build_attack(*parts.split())
    assert type(attack.goal_function).__name__ == names.GOAL_FUNCTIONS[goal]
    assert isinstance(attack.attack(TEXT, 0), SuccessfulAttackResult)


def test_training_builds_the_attack():
    args = argparse.Namespace(attack="hydratext")
    attack = CommandLineTrainingArgs._create_attack_from_args(args, ThreeClasses())
    assert isinstance(attack.search_method, textattack_hydra.HydraTextSearch)


@pytest.mark.parametrize("path", RECIPE_FILES, ids=lambda path: path.name)
def test_a_recipe_file_attacks(path):
    result = build_attack("--attack-from-file", str(path)).attack(TEXT, 0)
    assert isinstance(result, SuccessfulAttackResult)
