"""Choosing what runs in bfloat16: the copy of the victim that the search asks, and the helper models."""

from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import torch

from textattack_hydra.errors import SetupError
from textattack_hydra.networks.inference import check_device
from textattack_hydra.networks.precision import computes_bfloat16, pays, pays_for_helpers
from textattack_hydra.runs.checks.shortcuts import Answers
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.answers import victim_input
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.near_ties import NearTies
from textattack_hydra.victims.victim import Victim

TRIAL_CHARACTERS = 3000  # about one batch of sentences
MOST_ERROR = 0.5  # in log-odds; with more, too many answers would be near ties
# What a manifest calls each choice: for the model, and for the helpers.
NAMES = {
    (False, False): "full",
    (True, True): "bf16",
    (True, False): "bf16 for the model",
    (False, True): "bf16 for the helper models",
}


class Precision(NamedTuple):
    name: str = "full"  # which a resumed run keeps, even on hardware that cannot follow it
    model_error: float | None = None  # the largest that the trial showed; None for full precision
    rough_helpers: bool = False
    note: str | None = None

    def prepare(self, victim: Victim) -> Victim:
        return victim if self.model_error is None else victim.with_rough(NearTies(self.model_error))


def choose_precision(settings: Settings, victim: Victim, answers: Answers, kept: str | None) -> Precision:
    """`kept` names the choice of the run that is being resumed."""
    if kept and settings.precision == "auto":
        return _choose(kept, settings.device, victim, answers)._replace(name=kept)
    chosen = _choose(settings.precision, settings.device, victim, answers)
    if kept and chosen.name != kept:
        raise SetupError(
            f"The run cannot resume: its precision was {kept!r}, and would now be {chosen.name!r}. Leave "
            "--precision out, or use another --out."
        )
    return chosen


def _choose(wanted: str, device_name: str, victim: Victim, answers: Answers) -> Precision:
    is_trial, device, classifier = wanted == "auto", check_device(device_name), victim.classifier
    for_model, for_helpers = next((parts for parts, name in NAMES.items() if name == wanted), (True, True))
    has_copy = isinstance(classifier, TransformerClassifier) and computes_bfloat16(classifier.model.device)
    error = _model_error(victim, answers, is_trial) if for_model and has_copy else None
    helpers = for_helpers and computes_bfloat16(device) and (not is_trial or pays_for_helpers(device))
    if (name := NAMES[error is not None, helpers]) != "full":
        note = f"Precision: {name}. Near ties are decided, and breaks confirmed, in full precision."
        return Precision(name, error, helpers, note)
    note = "Low precision cannot be used here, so the run is in full precision."
    return Precision(note=None if wanted in ("auto", "full") else note)


def _model_error(victim: Victim, answers: Answers, must_pay: bool) -> float | None:
    rows = sorted(answers, key=lambda row: row.number)
    sizes = accumulate((row.characters for row in rows), initial=0)
    rows = [row for row, size in zip(rows, sizes, strict=False) if size < TRIAL_CHARACTERS]
    inputs, errors = [victim_input(row.texts) for row in rows], NearTies()
    try:
        rough = replace(victim, classifier=victim.with_rough(errors).rough or victim.classifier)
    except torch.OutOfMemoryError, ValueError:  # no room for a copy, or a quantised model
        return None
    if must_pay and not pays(partial(victim.ask_exactly, inputs), partial(rough.ask_exactly, inputs)):
        return None
    replies = rough.ask_exactly(inputs)
    for row, reply in zip(rows, replies, strict=True):
        errors.note(reply, answers[row])
    is_sound = errors.largest_error < MOST_ERROR and any(reply.label for reply in replies)
    return errors.largest_error if is_sound else None
