"""From a URL to something that classifies a list of texts."""

from textattack_hydra.errors import SetupError
from textattack_hydra.victims.hosted.chat import ChatClassifier
from textattack_hydra.victims.hosted.endpoint import Endpoint
from textattack_hydra.victims.hosted.options import DEFAULT_OPTIONS, RemoteOptions
from textattack_hydra.victims.hosted.service import Repeated


def open_remote(
    url: str,
    options: RemoteOptions = DEFAULT_OPTIONS,
    repeated: Repeated | None = None,
    multi_label: bool = False,
) -> ChatClassifier | Endpoint:
    """The classifier returns a VictimError for a text that failed, and raises only what concerns the run.

    `repeated(n)` is called, from any thread, before n texts are sent beyond one sending of each.
    """
    if not options.chat_model:
        return Endpoint(url, options, repeated, multi_label)
    if multi_label:
        raise SetupError("--chat-model gives a text one class, so it does not go with --multi-label.")
    return ChatClassifier(url, options, repeated)
