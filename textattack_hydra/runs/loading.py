"""The model and the substitutes that a run's settings describe."""

from collections.abc import Sequence

from textattack_hydra.catalogue import look_up
from textattack_hydra.errors import SetupError
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.load import load_edits
from textattack_hydra.substitutes.priors import load_priors
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.synonyms.contextual import WordSwapContextual
from textattack_hydra.victims.answers import Classifier
from textattack_hydra.victims.hosted.load import open_remote
from textattack_hydra.victims.ledger import Ledger
from textattack_hydra.victims.local.load import (
    load_classifier,
    model_fingerprint,
    weights_fingerprint,
)
from textattack_hydra.victims.victim import Victim

LEAST_SECONDS = 10  # that one batch may take, since a first call is often slow


def open_victim(settings: Settings, ledger: Ledger) -> Victim:
    classifier: Classifier
    if settings.is_hosted:
        classifier = open_remote(settings.model, settings.remote, ledger.enter, settings.multi_label)
    else:
        classifier = load_classifier(
            settings.model, settings.device, settings.batch_size, settings.multi_label
        )
    # A hosted model has time-outs of its own, and may be waiting its turn.
    seconds = (
        None if settings.is_hosted or not settings.time_limit else max(settings.time_limit, LEAST_SECONDS)
    )
    parts = {"batch_size": settings.batch_size, "seconds_a_batch": seconds, "ledger": ledger}
    return Victim.of(classifier, settings.classes, multi_label=settings.multi_label, **parts)


def model_prints(settings: Settings, victim: Victim, attacks: Sequence[str]) -> dict[str, str]:
    """With `weights` only where all that decides the model's answers can be seen."""
    prints = {"model": model_fingerprint(settings.model, victim.classifier)}
    if weights := weights_fingerprint(victim.classifier):
        prints["weights"] = weights
    if any(look_up(name)[0].takes_effort for name in attacks):
        prints["first guesses"] = "minilm" if load_priors() else "none"
    return prints


def open_substitutes(settings: Settings) -> SubstituteSource:
    spec = settings.substitutes
    if settings.strictness is not None:
        if spec != "contextual":
            raise SetupError("--strictness needs --substitutes contextual.")
        spec = WordSwapContextual(strictness=settings.strictness, device=settings.device)
    return load_edits(settings.edits, spec, settings.device, settings.protect)
