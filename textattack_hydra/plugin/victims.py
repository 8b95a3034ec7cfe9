"""From anything that `audit` takes as its model to a goal function's victim."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from textattack.shared import utils

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.load import open_remote
from textattack_hydra.victims.hosted.options import RemoteOptions
from textattack_hydra.victims.local.hugging_face.lengths import hard_limit
from textattack_hydra.victims.local.hugging_face.transformer import TransformerClassifier
from textattack_hydra.victims.local.hugging_face.wrapper import WrapperClassifier, is_stock_wrapper
from textattack_hydra.victims.local.load import load_classifier
from textattack_hydra.victims.victim import Victim


def opened(model: Any, classes: Sequence[object] | None, batch_size: int, **hosted: Any) -> Any:
    """What a name, a file or a URL stands for. An object stays as it is, for TextAttack to move."""
    if isinstance(model, str) and model.lower().startswith(("http://", "https://")):
        return open_remote(model, RemoteOptions(classes=tuple(map(str, classes or ())), **hosted))
    if hosted:
        raise SetupError(f"{', '.join(hosted)} is only for a model that is given by its URL.")
    if isinstance(model, str | PathLike):
        return load_classifier(model, str(utils.device), batch_size)
    return model


def victim_of(model: Any, classes: Sequence[object] | None, batch_size: int) -> Victim:
    if isinstance(model, Victim):
        return model
    classifier: Any = load_classifier(model, batch_size=batch_size)
    if is_stock_wrapper(classifier) and _always_raises(classifier):
        classifier = TransformerClassifier(classifier.model, classifier.tokenizer, batch_size)
    if isinstance(classifier, TransformerClassifier):  # it may have been opened with another size
        classifier.batch_size = batch_size
    return Victim.of(classifier, classes, batch_size=batch_size)


def _always_raises(wrapper: Any) -> bool:
    """TextAttack's wrapper pads every text, with or without a token to pad with and positions to fill."""
    has_no_room = WrapperClassifier(wrapper).max_length > hard_limit(wrapper.model)
    return has_no_room or wrapper.tokenizer.pad_token_id is None
