"""Options are dataclass fields, from which Python's keywords and the command line's options both come."""

from dataclasses import field, fields
from typing import Any

from textattack_hydra.errors import SetupError


def option(
    default: Any, text: str, value: str | None = None, *, least: float | None = None, recorded: bool = True
) -> Any:
    """`value` is what the help calls its value.

    An option that is not `recorded` leaves the results alone, so it may change when a run resumes.
    """
    return field(
        default=default, metadata={"help": text, "value": value, "least": least, "recorded": recorded}
    )


def check_ranges(options: Any) -> None:
    for entry in fields(options):
        value, least = getattr(options, entry.name), entry.metadata.get("least")
        if None not in (value, least) and not value >= least:
            raise SetupError(f"{flag(entry.name)} must be at least {least}, not {value}.")


def take_options(group: type, options: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the options that belong to a group."""
    return {entry.name: options.pop(entry.name) for entry in fields(group) if entry.name in options}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
