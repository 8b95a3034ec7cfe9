"""The costly metrics of a run's successes, kept in quality.jsonl: a batch on each line."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec

from textattack_hydra.store.records import Record, as_line, read_lines

QUALITY = "quality.jsonl"

Item = tuple[str, ...]  # one text, or an original and its adversarial text, for validity with their context


class _Batch(msgspec.Struct):
    metric: str
    tool: str
    values: dict[str, Any]  # by the digest of the item


class Quality:
    """What has been measured. Each metric shows the values of the tool that was asked last."""

    def __init__(self, folder: str | Path) -> None:
        self._path = Path(folder) / QUALITY
        self.tools: dict[str, str] = {}
        self._values: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        for batch in read_lines(self._path, _Batch):
            self._take(batch)

    def switch_to(self, metric: str, tool: str) -> None:
        with self._path.open("a+b") as file:
            file.truncate(self._path.read_bytes().rfind(b"\n") + 1)  # a killed run may have left half a line
        self.tools[metric] = tool

    def add(self, metric: str, values: dict[Item, Any]) -> None:
        batch = _Batch(metric, self.tools[metric], {_digest(item): value for item, value in values.items()})
        with self._path.open("ab") as file:
            file.write(as_line(batch))
        self._take(batch)

    def has(self, metric: str, item: Item) -> bool:
        return _digest(item) in self._values[metric, self.tools[metric]]

    def get(self, metric: str, *texts: str) -> Any:
        """A similarity, a perplexity or a list of broken grammar rules; None if not measured."""
        return self._values[metric, self.tools[metric]].get(_digest(texts)) if metric in self.tools else None

    def of(self, record: Record) -> dict[str, float | None]:
        original, adversarial = record.original, record.adversarial
        if adversarial is None:
            return {}
        figures = {
            "similarity": self.get("similarity", original, adversarial),
            "validity": self.get("validity", original, adversarial, record.context or ""),
            "perplexity": self.get("perplexity", adversarial),
            "original_perplexity": self.get("perplexity", original),
        }
        before, after = self.get("grammar", original), self.get("grammar", adversarial)
        if before is not None and after is not None:
            figures.update(original_grammar_errors=len(before), grammar_errors_added=len(after) - len(before))
        return {name: value for name, value in figures.items() if value is not None}

    def _take(self, batch: _Batch) -> None:
        self.tools[batch.metric] = batch.tool
        self._values[batch.metric, batch.tool].update(batch.values)


def _digest(texts: Item) -> str:
    return hashlib.blake2b(json.dumps(texts).encode(), digest_size=12).hexdigest()
