import math
from unittest.mock import Mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.precision import is_rough
from textattack_hydra.runs.checks import precision
from textattack_hydra.runs.checks.precision import choose_precision
from textattack_hydra.runs.checks.shortcuts import ask
from textattack_hydra.runs.loading import open_victim
from textattack_hydra.runs.rows import Row
from textattack_hydra.runs.settings import Settings
from textattack_hydra.store.ledger import read_ledger
from textattack_hydra.store.manifest import read_manifest
from textattack_hydra.victims.classes import Classes
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.near_ties import LEAST_LEAD
from textattack_hydra.victims.thresholds import LabelThresholds, Thresholds
from textattack_hydra.victims.victim import Victim
from toys import ROWS, toy_similarity


@pytest.fixture
def hardware(monkeypatch):
    def pretend(has_kernels, pays=None):
        def trial(*_):
            assert pays is not None, "nothing should be timed"
            return pays

        monkeypatch.setattr(precision, "computes_bfloat16", lambda device: has_kernels)
        monkeypatch.setattr(precision, "pays", trial)
        monkeypatch.setattr(precision, "pays_for_helpers", trial)

    return pretend


def choose(model, wanted="auto", kept=None):
    options = Settings.of("rows.csv", model, None, precision=wanted)
    victim = open_victim(options, Ledger())
    answers = ask(victim, [Row(number, number, (text,), None) for number, (text, _) in enumerate(ROWS)])
    return choose_precision(options, victim, answers, kept)


def scores(shift):
    """A model of texts that are their own log-odds."""
    return lambda texts: [[1 - (p := 1 / (1 + math.exp(-float(text) - shift))), p] for text in texts]


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"thresholds": Thresholds({"b": 0.8})},
        {"multi_label": True, "thresholds": LabelThresholds({"b": 0.8})},
    ],
)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(0.01, 2).map(str) | st.floats(-2, -0.01).map(str), min_size=1),
    st.floats(-0.9 * LEAST_LEAD, 0.9 * LEAST_LEAD),
)
def test_a_rough_copy_never_changes_a_class(parts, texts, error):
    victim = Victim(scores(0), Classes.declared("ab"), rough=scores(error), **parts)
    assert [a.label for a in victim.ask(texts)] == [a.label for a in victim.ask_exactly(texts)]


def test_a_large_error_at_one_near_tie_widens_them_all():
    victim = Victim(scores(0), rough=scores(-1))
    assert [answer.label for answer in victim.ask(["0.9", "0.1", "-9"])] == ["1", "1", "0"]
    assert victim.ledger.entries == {"attack": 3, "near ties": 2}


@pytest.mark.parametrize(
    ("has_kernels", "pays", "wanted", "kept", "name", "is_low"),
    [
        (False, None, "auto", None, "full", False),
        (False, None, "bf16", None, "full", False),
        (True, False, "auto", None, "full", False),
        (True, True, "auto", None, "bf16", True),
        (True, None, "full", None, "full", False),
        (True, None, "bf16", None, "bf16", True),
        (True, None, "auto", "full", "full", False),
        (True, None, "auto", "bf16", "bf16", True),
        (False, None, "auto", "bf16", "bf16", False),
    ],
)
def test_the_choice(hardware, tiny_bert, has_kernels, pays, wanted, kept, name, is_low):
    hardware(has_kernels, pays)
    chosen = choose(tiny_bert, wanted, kept)
    assert (chosen.name, chosen.model_error is not None, chosen.rough_helpers) == (name, is_low, is_low)
    assert bool(chosen.note) == ("bf16" in (wanted, name))


def test_a_resumed_run_refuses_to_be_told_another_precision(hardware, tiny_bert):
    hardware(True)
    for wanted, kept in [("full", "bf16"), ("bf16", "full")]:
        with pytest.raises(SetupError, match="Leave --precision out"):
            choose(tiny_bert, wanted, kept)


def test_a_copy_that_strays_is_not_used(hardware, tiny_bert, monkeypatch):
    hardware(True)
    monkeypatch.setattr(precision, "MOST_ERROR", 1e-6)
    assert choose(tiny_bert, "bf16").name == "bf16 for the helper models"


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, ValueError])
def test_a_model_that_cannot_be_copied_stays_in_full_precision(hardware, tiny_bert, monkeypatch, error):
    hardware(True, pays=True)
    monkeypatch.setattr(Victim, "with_rough", Mock(side_effect=error))
    assert choose(tiny_bert).name == "bf16 for the helper models"


def test_bfloat16_finds_the_same_breaks_and_reaches_the_helpers(attack_rows, hardware, tiny_bert, tmp_path):
    hardware(True)
    seen = []

    def similarity(original, candidates):
        seen.append(is_rough())
        return toy_similarity(original, candidates)

    full = attack_rows(tiny_bert, out="full", precision="full", similarity=similarity)
    assert not any(seen)
    rough = attack_rows(tiny_bert, out="bf16", precision="bf16", similarity=similarity)
    assert seen[-1]
    assert [len(record["edits"]) for record in rough] == [len(record["edits"]) for record in full]
    assert any(record["edits"] for record in rough)
    assert read_ledger(tmp_path / "bf16")["attack"] == sum(record["queries"] for record in rough)


def test_a_run_chooses_by_default_and_keeps_its_choice(attack_rows, hardware, tiny_bert, tmp_path):
    hardware(True, pays=True)
    first = attack_rows(tiny_bert)
    hardware(True)  # a second trial would fail the test
    assert attack_rows(tiny_bert) == first
    assert read_manifest(tmp_path / "out").settings["precision"] == "bf16"
