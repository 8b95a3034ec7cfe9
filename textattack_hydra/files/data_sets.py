"""Hugging Face data sets, named as `name[:config][:split]`."""

import os
import re
from pathlib import Path
from typing import Any

from textattack_hydra.errors import SetupError

_HUB_NAME = re.compile(r"\w[\w.-]+(/[\w.-]+)?")
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w{0,7}$")
_SPLIT = re.compile(r"(train|test|validation|valid|val|dev)([_\[+].*)?")
_SAVED_MARKS = ("dataset_dict.json", "state.json")  # of a folder from `save_to_disk`


def names_data_set(source: str | Path) -> bool:
    """Whether a source that is no file may be a data set. A mistyped file name should not reach the Hub."""
    name, _ = _split_name(str(source))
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

    name, rest = _split_name(source)
    config, _, split = rest.partition(":")
    if "[" in config or (not split and _SPLIT.fullmatch(config)):  # a slice, as in test[:100], has a colon
        config, split = "", rest
    try:
        if any(Path(name, file).is_file() for file in _SAVED_MARKS):
            data = _load_saved(name, rest.removeprefix(":"))
        else:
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
    return data, class_names_of(data)


def class_names_of(data: Any) -> dict[str, list[str]]:
    import datasets

    features = {column: getattr(each, "feature", each) for column, each in data.features.items()}  # in a list
    return {
        column: feature.names
        for column, feature in features.items()
        if isinstance(feature, datasets.ClassLabel)
    }


def _split_name(source: str) -> tuple[str, str]:
    """The name, and what follows it. A folder's own path may have colons, as after a drive letter."""
    parts = source.split(":")
    for count in range(len(parts), 0, -1):
        if os.path.isdir(folder := os.path.expanduser(":".join(parts[:count]))):
            return folder, ":".join(parts[count:])
    return parts[0], ":".join(parts[1:])


def _load_saved(folder: str, split: str) -> Any:
    """Such a folder has no configurations, and the library does not slice it."""
    import datasets

    data = datasets.load_from_disk(os.path.abspath(folder))
    if not split:
        return data
    splits = data if isinstance(data, datasets.DatasetDict) else {str(data.split or "train"): data}
    slices = datasets.ReadInstruction.from_spec(split).to_absolute({key: len(splits[key]) for key in splits})
    return datasets.concatenate_datasets([splits[s.splitname].select(range(s.from_, s.to)) for s in slices])
