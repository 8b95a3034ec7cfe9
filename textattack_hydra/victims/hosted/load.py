"""From a URL to something that classifies a list of texts."""

from textattack_hydra.victims.hosted.chat import ChatClassifier
from textattack_hydra.victims.hosted.endpoint import Endpoint
from textattack_hydra.victims.hosted.options import DEFAULT_OPTIONS, RemoteOptions


def open_remote(url: str, options: RemoteOptions = DEFAULT_OPTIONS) -> ChatClassifier | Endpoint:
    return ChatClassifier(url, options) if options.chat_model else Endpoint(url, options)
