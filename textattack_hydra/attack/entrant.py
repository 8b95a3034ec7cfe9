"""An attack as a run holds it."""

from collections.abc import Callable
from typing import NamedTuple

from textattack_hydra.attack.engine import SearchResult
from textattack_hydra.catalogue import Mode


class Entrant(NamedTuple):
    mode: Mode
    search: Callable[..., SearchResult]
    shares_edits: bool = True  # if so, the search is an `Algorithm`, and else a `Search`
    is_guest: bool = False  # not ours, so nothing says that it can pause for another example
    fingerprint: str = ""  # of a guest
