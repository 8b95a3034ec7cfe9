"""Hugging Face data sets, named as `name[:config][:split]`."""

import re
from pathlib import Path
from typing import Any

from textattack_hydra.errors import SetupError

_HUB_NAME = re.compile(r"\w[\w.-]+(/[\w.-]+)?")
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w{0,7}$")
_SPLIT = re.compile(r"(train|test|validation|valid|val|dev)([_\[+].*)?")


def names_data_set(source: str | Path) -> bool:
    """Whether a source that is no file may be a data set. A mistyped file name should not reach the Hub."""
    name = str(source).partition(":")[0]
    if name and Path(name).is_dir():
        return True
    return (
        isinstance(source, str)
        and bool(_HUB_NAME.fullmatch(name))
        and not _FILE_ENDING.search(source)
        and not Path(name.partition("/")[0]).exists()
    )


def load_split(source: str) -> tuple[Any, dict[str, list[str]]]:
    """One split, and the class names of each of its ClassLabel columns."""
    import datasets

    name, _, rest = source.partition(":")
    config, _, split = rest.partition(":")
    if "[" in config or (not split and _SPLIT.fullmatch(config)):  # a slice, as in test[:100], has a colon
        config, split = "", rest
    try:
        data = datasets.load_dataset(name, config or None, split=split or None)
    except Exception as error:  # the library raises many unrelated types
        raise SetupError(
            f"There is no file {source}, and it cannot be loaded as a Hugging Face data set "
            f"(name[:config][:split]): {error}"
        ) from error
    if isinstance(data, datasets.DatasetDict):
        if len(data) > 1:
            raise SetupError(
                f"{source} has the splits {', '.join(data)}. Name one, as in "
                f"{name}:{config + ':' if config else ''}{list(data)[-1]}."
            )
        (data,) = data.values()
    return data, {
        column: feature.names
        for column, feature in data.features.items()
        if isinstance(feature, datasets.ClassLabel)
    }
