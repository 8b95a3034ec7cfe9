import io
import sys
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from textattack.commands import textattack_cli

from textattack_hydra import validity
from textattack_hydra.errors import SetupError
from textattack_hydra.plugin.augmenter import HydraTextAugmenter
from textattack_hydra.validator.cases import Rating
from toys import TABLE, write_rows

TEXT = "The good and lovely film that we saw was little"  # ten words, four with substitutes
COMMAND = "textattack augment --recipe hydratext"
FILES = "--input-csv in.csv --input-column text --output-csv out.csv"


class RefusesFine:
    def __init__(self, device):
        pass

    def screen(self, text, context, label, edits):
        return [new != "picture" for _, _, new in edits]

    def rate(self, cases):
        return [Rating(float(case.edits[0][2] != "fine"), ()) for case in cases]


@pytest.fixture
def toy_validator(monkeypatch):
    monkeypatch.setattr("textattack_hydra.plugin.augmenter.LocalValidator", RefusesFine)


def augment(share, copies, text=TEXT, **options):
    return HydraTextAugmenter(share, copies, **{"substitutes": TABLE, "seed": 0} | options).augment(text)


def changed(copy):
    return [new for old, new in zip(TEXT.split(), copy.split(), strict=True) if old != new]


def run(command, monkeypatch):
    monkeypatch.setattr(sys, "argv", command.split())
    textattack_cli.main()


@pytest.mark.parametrize(("share", "words"), [(0, 1), (0.1, 1), (0.25, 2), (0.3, 3), (1, 4)])
def test_the_share_and_the_number_of_copies_are_kept(toy_validator, share, words):
    for seed, wanted in product(range(10), [1, 4]):
        copies = augment(share, wanted, seed=seed)
        assert len(set(copies)) == wanted
        assert {len(changed(copy)) for copy in copies} == {words}


def test_a_short_supply_gives_every_passing_copy_largest_first(toy_validator):
    copies = augment(1, 100)
    assert len(set(copies)) == len(copies) == 2 * 3 * 2 * 3 - 1
    assert copies == sorted(copies, key=lambda copy: -len(changed(copy)))
    assert not {"fine", "picture"} & {word for copy in copies for word in changed(copy)}


def test_the_seed_and_the_text_alone_decide(toy_validator):
    augmenter = HydraTextAugmenter(0.2, 3, substitutes=TABLE, seed=0)
    assert augmenter.augment_many(["a great film", TEXT])[1] == augment(0.2, 3) != augment(0.2, 3, seed=1)


def test_protected_words_stay(toy_validator):
    assert all("lovely film" in copy for copy in augment(1, 5, protect="lovely film"))


@pytest.mark.parametrize(
    "options",
    [
        {"pct_words_to_swap": 10},
        {"transformations_per_example": 0},
        {"high_yield": True},
        {"enable_advanced_metrics": True},
    ],
)
def test_an_option_is_never_silently_ignored(options):
    with pytest.raises(SetupError):
        HydraTextAugmenter(**options)


def test_the_command_writes_valid_copies_and_keeps_every_character(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    kept = ' "10/10", and/or\nhttps://example.com/a'
    rows = [("The film is strange." + kept, "n/a"), ("", "empty"), ("La sopa estaba muy buena", "es")]
    write_rows(Path("in.csv"), rows)
    run(f"{COMMAND} {FILES}", monkeypatch)
    first, *copies, empty, spanish = pd.read_csv("out.csv", keep_default_na=False).itertuples(index=False)
    assert [first, empty, spanish] == rows
    assert [(text.endswith(kept), label) for text, label in copies] == [(True, "n/a")] * 2
    assert min(validity([first.text] * 2, [copy.text for copy in copies])) >= 0.5
    assert "2 rows got fewer than 2, and 2 of those none" in capsys.readouterr().out

    run(f"{COMMAND} {FILES} --exclude-original --overwrite", monkeypatch)
    assert list(pd.read_csv("out.csv", keep_default_na=False).itertuples(index=False)) == copies


@pytest.mark.parametrize(
    ("options", "message"),
    [("", "Give --input-csv"), (f"{FILES} --i review", "no column 'review'"), (FILES, "--overwrite")],
)
def test_a_mistake_is_named_and_loses_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(Path("in.csv"))
    Path("out.csv").write_text("mine")
    with pytest.raises(SystemExit, match=message):
        run(f"{COMMAND} {options}", monkeypatch)
    assert Path("out.csv").read_text() == "mine"


def test_textattacks_own_prompt_and_recipes_still_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("The film is strange.\nq\n"))
    run(f"{COMMAND} --interactive --t 9", monkeypatch)
    assert "The movie is strange." in capsys.readouterr().out
    write_rows(Path("in.csv"), [("wonderful film", "1")])
    run(f"textattack augment --recipe charswap {FILES}", monkeypatch)
    assert len(pd.read_csv("out.csv")) == 3
