"""From a name, a file or an object to an attack that can run."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText, logger

from textattack_hydra.attack.entrant import Entrant
from textattack_hydra.baselines.guests.fingerprint import fingerprint
from textattack_hydra.baselines.guests.own_edits import OwnEdits
from textattack_hydra.baselines.guests.shared_edits import SharedEdits
from textattack_hydra.baselines.guests.visit import CountedModel, fresh_copy
from textattack_hydra.baselines.shipped import ShippedRecipe
from textattack_hydra.catalogue import SHIPPED, Mode, split_file
from textattack_hydra.defaults import TRIAL_TEXT
from textattack_hydra.errors import SetupError
from textattack_hydra.generators import Generators
from textattack_hydra.plugin.goals import DecisionBasedGoal, ScoreBasedGoal
from textattack_hydra.plugin.search import SolutionSearch
from textattack_hydra.victims.local.model_file import load_from_file


def load_guest(name: str, given: Any = None, protect: Sequence[str] = ()) -> Entrant:
    """`given` is the object, unless the name says where it is."""
    file, source = split_file(name), b""
    with Generators(0).swapped():
        if file:
            source, given = _read(Path(file[0]).expanduser(), file[1])
        digest = fingerprint(given, source)
        try:
            return _entrant(name, given, protect)._replace(fingerprint=digest, is_guest=True)
        except SetupError:
            raise
        except (Exception, SystemExit) as error:  # TextAttack's downloader raises plain Exception
            raise SetupError(
                f"The attack {name} could not be built, or could not load a resource. Put that right, or "
                f"leave it out. {type(error).__name__}: {error}"
            ) from error


def _read(file: Path, name: str) -> tuple[bytes, Any]:
    if not file.is_file():
        raise SetupError(f"The attack's file {file} does not exist.")
    return file.read_bytes(), load_from_file(file, name)


def _entrant(name: str, given: Any, protect: Sequence[str]) -> Entrant:
    model, trial = CountedModel(), AttackedText(TRIAL_TEXT)
    if name.startswith(f"{SHIPPED}:"):
        with _without_warnings():
            given = ShippedRecipe(name.removeprefix(f"{SHIPPED}:"), model).recipe
    elif isinstance(given, type) and issubclass(given, AttackRecipe):
        with _without_warnings():
            given = cast(Any, given).build(model)
    elif isinstance(given, type) and issubclass(given, SearchMethod):
        given = given()
    if isinstance(given, Attack):
        _check(name, given.search_method, given.is_black_box)
        # Taggers and encoders load at first use, which would otherwise fail row after row.
        given.get_transformations(trial, original_text=trial, indices_to_modify=[1, 2])
        mode = (
            "decision" if isinstance(given.goal_function, DecisionBasedGoal) else _mode(given.search_method)
        )
        return Entrant(mode, OwnEdits(given, protect, model), shares_edits=False)
    if not isinstance(given, SearchMethod):
        raise SetupError(
            f"The attack {name} must be a TextAttack SearchMethod, Attack or AttackRecipe, not {given!r:.80}."
        )
    if type(given).perform_search is SolutionSearch.perform_search:
        return Entrant(_mode(given), given.algorithm)
    _check(name, given, type(given).is_black_box is SearchMethod.is_black_box or given.is_black_box)
    return Entrant(_mode(given), SharedEdits(given))


def _mode(search: SearchMethod) -> Mode:
    cannot_use_scores = isinstance(search, SolutionSearch) and ScoreBasedGoal not in search.goals
    return "decision" if getattr(search, "is_decision_based", cannot_use_scores) else "score"


def _check(name: str, search: SearchMethod, is_black_box: bool) -> None:
    if not is_black_box:
        raise SetupError(f"The attack {name} needs the model's gradients, so it cannot be compared.")
    try:
        fresh_copy(search)
    except Exception as error:
        raise SetupError(
            f"Each row gets a copy of the search of {name}, which cannot be copied: {error}. Keep that "
            "object in the class or the module, and not in the instance."
        ) from error


@contextmanager
def _without_warnings() -> Iterator[None]:
    """TextAttack warns that it does not know our stand-in for the model."""
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
