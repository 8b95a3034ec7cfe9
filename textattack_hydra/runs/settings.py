"""Every option of a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from os import PathLike
from typing import Any

from textattack_hydra.catalogue import is_guest, look_up, name_of
from textattack_hydra.defaults import DEFAULT_BATCH_SIZE, MAX_MODIFICATION_RATE, OFF, QUERY_BUDGET, check_rate
from textattack_hydra.edits import KINDS, SYNONYMS
from textattack_hydra.errors import SetupError
from textattack_hydra.files.in_memory import source_name
from textattack_hydra.options import check_ranges, option, take_options
from textattack_hydra.runs.rows import Columns
from textattack_hydra.victims.hosted.options import RemoteOptions, describe_remote, public_url

CHECKS = ("labels", "constant", "pair", "random", "scores", "substitutes")


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    text_column: str | None = option(None, "column of the text, or of a pair's first text", "COLUMN")
    pair_column: str | None = option(None, "column of a pair's second text, the one that is edited", "COLUMN")
    label_column: str | None = option(
        None,
        "column of the labels, or several columns of 0 and 1; 'none' uses the model's predictions",
        "COLUMN",
    )
    id_column: str | None = option(None, "column that names each row", "COLUMN")
    encoding: str | None = option(None, "encoding of a text file that is not UTF-8")
    rows: int | None = option(None, "attack this many rows, drawn at random by the seed", least=1)
    per_class: int | None = option(None, "attack at most this many rows of each class", least=1)
    min_words: int | None = option(None, "leave out rows whose edited text is shorter", least=0)
    max_words: int | None = option(None, "leave out rows whose edited text is longer", least=1)

    @property
    def columns(self) -> Columns:
        return Columns(self.text_column, self.pair_column, self.label_column, self.id_column)


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    classes: Sequence[str] | None = option(None, "the model's class names, in the order of its outputs")
    label_map: Mapping[str, str] | None = option(None, "LABEL=CLASS pairs, where the file's labels differ")
    multi_label: bool = option(False, "treat the model as multi-label, where that is not detected")
    threshold: Any = option(None, "score from which the model gives a class: a number, or CLASS=NUMBER pairs")
    precision: str = option(  # the manifest records what was chosen
        "auto", "full, bf16, or auto: bf16 where a trial shows that it pays", recorded=False
    )
    rechecks: int | None = option(
        None, "agreeing answers that confirm a flip; by default chosen from how steady the model is", least=0
    )
    trust_setup: Sequence[str] = option((), f"checks to override: any of {', '.join(CHECKS)}", recorded=False)


@dataclass(frozen=True, kw_only=True)
class AttackOptions:
    budget: int = option(QUERY_BUDGET, "most queries for each row", least=1)
    edits: Sequence[str] = option((SYNONYMS,), f"kinds of edit: any of {', '.join(KINDS)}")
    substitutes: Any = option(
        "wordnet",
        "wordnet, contextual, wide, sememe, embedding, or a JSON file; alone, it means --edits synonyms",
    )
    strictness: float | None = option(None, "from 0 to 1: how choosy the contextual substitutes are")
    validator: str = option(OFF, "local, off, or the URL of a language model that also reads each break")
    validator_model: str | None = option(None, "the language model behind that URL")
    validator_key_env: str | None = option(
        None, "environment variable with that URL's key", "VARIABLE", recorded=False
    )
    decisions: str | None = option(
        None, "file of your decisions, saved from a report", "FILE", recorded=False
    )
    similarity: Any = option("minilm", "encoder that breaks ties: minilm, use, a Hub name or a folder")
    target: Any = option(None, "class to reach, or LABEL=CLASS pairs; A|B picks one at random")
    evade: str | None = option(
        None, "attack only the rows of this class, until they are no longer flagged", "CLASS"
    )
    max_modification_rate: float = option(
        MAX_MODIFICATION_RATE, "largest share of words that a success may change", "SHARE"
    )
    effort: str = option("medium", "of the fast search: low, medium, high or max")
    learn_from: str | None = option(
        None, "earlier run on a like model, whose lessons a learning attack starts from", "RUN"
    )
    protect: Sequence[str] = option((), "words, phrases or /patterns/ that stay unchanged")
    time_limit: float | None = option(None, "most seconds for each row", "SECONDS", least=0)
    seed: int = option(0, "decides the rows and every random choice")
    search_seed: int | None = option(None, "decides the search's random choices alone; by default --seed")


@dataclass(frozen=True, kw_only=True)
class MachineOptions:
    device: str = option("cpu", "torch device of the model and the encoders, such as cuda", recorded=False)
    batch_size: int = option(
        DEFAULT_BATCH_SIZE, "most texts in one call to the model", least=1, recorded=False
    )
    in_flight: int = option(64, "rows that a process attacks at once", least=1, recorded=False)
    workers: int = option(1, "processes, started with Ray", least=1, recorded=False)
    ray_address: str | None = option(None, "Ray cluster to run the workers on", "ADDRESS", recorded=False)
    max_queries: int | None = option(None, "most queries of the whole run", least=1, recorded=False)
    quiet: bool = option(False, "print no notes and no progress bar", recorded=False)


OPTION_GROUPS: dict[str, type] = {
    "data": DataOptions,
    "model": ModelOptions,
    "attack": AttackOptions,
    "machine": MachineOptions,
    "hosted model": RemoteOptions,
}


@dataclass(frozen=True, kw_only=True)
class Settings(DataOptions, ModelOptions, AttackOptions, MachineOptions):
    data: str | PathLike[str]
    model: Any
    attacks: Sequence[str] | None  # None: the fast search, in the mode that suits the model
    objects: Mapping[str, Any] = field(default_factory=dict)  # the attacks that were given as such, by name
    adds_attacks: bool = False  # whether a folder may already hold others
    remote: RemoteOptions = field(default_factory=RemoteOptions)

    @classmethod
    def of(cls, data: Any, model: Any, attacks: Sequence[Any] | None, **options: Any) -> Settings:
        """From flat keywords, the hosted model's among them."""
        known = {entry.name for group in OPTION_GROUPS.values() for entry in fields(group)}
        if unknown := sorted(options.keys() - known):
            raise SetupError(f"There is no option {unknown[0]!r}. They are: {', '.join(sorted(known))}.")
        for name in ("protect", "trust_setup"):
            if isinstance(options.get(name), str | bool):
                options[name] = [options[name]] if options[name] else []
        if isinstance(options.get("edits"), str):
            options["edits"] = [name.strip() for name in options["edits"].split(",")]
        if options.get("time_limit") == math.inf:
            options["time_limit"] = None
        if (classes := options.pop("classes", None)) is not None:
            classes = list(map(str, classes))
        remote = RemoteOptions(classes=tuple(classes or ()), **take_options(RemoteOptions, options))
        data = source_name(data)  # rows that are in memory must reach neither the manifest nor a worker
        names = None if attacks is None else list(map(name_of, attacks))
        options["objects"] = {name_of(each): each for each in attacks or () if not isinstance(each, str)}
        return cls(data=data, model=model, attacks=names, classes=classes, remote=remote, **options)

    def __post_init__(self) -> None:
        check_ranges(self)
        check_rate(self.max_modification_rate)
        if not set(self.trust_setup) <= set(CHECKS):
            raise SetupError(f"--trust-setup takes the names of checks: any of {', '.join(CHECKS)}.")
        for value in self.threshold.values() if isinstance(self.threshold, Mapping) else [self.threshold]:
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1):
                raise SetupError(f"--threshold takes scores between 0 and 1, such as 0.8, not {value!r}.")
        if self.precision not in ("auto", "full", "bf16"):
            raise SetupError(f"--precision is auto, full or bf16, not {self.precision!r}.")
        if self.attacks is not None and (not self.attacks or len(set(self.attacks)) < len(self.attacks)):
            advice = " An object's attribute `name` tells it from another of its class." * bool(self.objects)
            raise SetupError(
                f"--attacks must name at least one attack, each once, not {list(self.attacks)}.{advice}"
            )
        for name in self.attacks or ():
            if name not in self.objects and not is_guest(name):
                look_up(name)
        if self.uses_ray and self.objects:
            raise SetupError(
                "Workers load an attack from its file. Give it as FILE.py:NAME, not as an object."
            )
        if self.uses_ray and (self.is_hosted or self.max_queries):
            raise SetupError(
                "Workers cannot share a rate limit or --max-queries. Leave out --workers and --ray-address; "
                "for a hosted model, raise --concurrency instead."
            )

    @property
    def uses_ray(self) -> bool:
        return self.workers > 1 or self.ray_address is not None

    @property
    def is_hosted(self) -> bool:
        return isinstance(self.model, str) and self.model.lower().startswith(("http://", "https://"))

    def describe(self) -> dict[str, Any]:
        """The recorded options as JSON data, without secrets."""
        recorded = [entry.name for entry in fields(self) if entry.metadata.get("recorded")]
        described = {name: _plain(getattr(self, name)) for name in ["data", "model", *recorded]}
        if not self.multi_label:  # the model may yet say so itself
            del described["multi_label"]
        if isinstance(self.substitutes, Mapping):
            described["substitutes"] = f"a table of {len(self.substitutes)} words"
        if "://" in self.validator:
            described["validator"] = public_url(self.validator)
        if self.is_hosted:
            described |= describe_remote(self.model, self.remote)
        return described


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PathLike):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return getattr(value, "__qualname__", type(value).__qualname__)
