"""The model and the substitutes that a run's settings describe."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from textattack_hydra.errors import SetupError
from textattack_hydra.runs.settings import Settings
from textattack_hydra.substitutes.load import load_substitutes
from textattack_hydra.substitutes.protected import Protected
from textattack_hydra.substitutes.source import SubstituteSource
from textattack_hydra.substitutes.words import Slot, Word
from textattack_hydra.victims.load import in_bfloat16, load_classifier
from textattack_hydra.victims.remote import open_remote
from textattack_hydra.victims.victim import Classifier, Victim

RECENT_TEXTS = 256


def open_victim(settings: Settings) -> Victim:
    classifier: Classifier
    if settings.is_hosted:
        classifier = open_remote(settings.model, settings.remote)
    else:
        classifier = load_classifier(settings.model, settings.device)
    rough = in_bfloat16(classifier) if settings.precision == "bf16" else None
    victim = Victim(classifier, settings.classes, rough)
    victim.batch_size = settings.batch_size
    victim.allowance = settings.max_queries or victim.allowance
    return victim


def open_substitutes(settings: Settings) -> SubstituteSource:
    spec = settings.substitutes
    if settings.strictness is not None:
        if spec != "contextual":
            raise SetupError("--strictness needs --substitutes contextual.")
        from textattack_hydra.substitutes.contextual import WordSwapContextual

        spec = WordSwapContextual(strictness=settings.strictness, device=settings.device)
    source = load_substitutes(spec, settings.device)
    return _Remembered(Protected(source, settings.protect) if settings.protect else source)


class _Remembered(SubstituteSource):
    """Every attack on a row needs the same slots."""

    def __init__(self, source: SubstituteSource) -> None:
        super().__init__()
        self.source = source
        self._slots = lru_cache(RECENT_TEXTS)(source.slots)

    def propose(self, text: str, words: Sequence[Word]) -> Iterable[Iterable[str]]:
        return self.source.propose(text, words)

    def slots(self, text: str) -> list[Slot]:
        return self._slots(text)
