"""Telling a language model's answer from the reasoning around it."""

import re

# Any special token or tag, such as <|im_end|>, </answer> or [/THINK].
MARKER = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]|◁[^▷\s]+▷")

_NAME = r"[\w:]*(?:think|thought|reason)\w*"
_OPENING = rf"(?:<{_NAME}>|\[THINK\]|◁think▷|<\|(?:begin|start){_NAME}\|>|<\|channel\|>analysis)"
_CLOSING = rf"(?:</{_NAME}>|\[/THINK\]|◁/think▷|<\|end{_NAME}\|>|<\|channel\|>final<\|message\|>)"
_BLOCK = re.compile(rf"{_OPENING}.*?(?:{_CLOSING}|\Z)", re.IGNORECASE | re.DOTALL)
# Some chat templates put the opening in the prompt.
_OPENED_EARLIER = re.compile(rf"\A.*{_CLOSING}", re.IGNORECASE | re.DOTALL)


def without_reasoning(content: str) -> str:
    """The reply with spaces in place of its reasoning, so that positions stay the same."""
    for pattern in (_BLOCK, _OPENED_EARLIER):
        content = pattern.sub(lambda match: " " * len(match[0]), content)
    return content
