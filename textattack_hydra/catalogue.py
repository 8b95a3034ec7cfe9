"""Every attack's name, for TextAttack's command line, the commands and their help.

It holds names only, so that reading it imports none of the attacks.
"""

from typing import Literal, NamedTuple

from textattack_hydra.errors import SetupError

Mode = Literal["score", "decision"]

SHIPPED = "textattack"  # as in textattack:pwws, a recipe of TextAttack's as it ships


class Entry(NamedTuple):
    mode: Mode
    algorithm: str | None = None  # where in the package the commands find it
    search_method: str | None = None  # the exports that TextAttack knows by this name
    recipe: str | None = None
    takes_effort: bool = False
    learns: bool = False  # from one row for the next, which only a command can arrange


_PAPER, _FAST = "attack.algorithms:paper", "attack.fast:Fast"
ATTACKS = {
    "hydratext": Entry("score", _PAPER, "HydraTextSearch", "HydraText"),
    "hydratext-decision": Entry("decision", _PAPER, recipe="HydraTextDecision"),
    "hydratext-decision:original": Entry("decision", "attack.algorithms:printed"),
    "hydratext-paper": Entry("score", recipe="HydraTextPaper"),
    "hydratext-paper-decision": Entry("decision", recipe="HydraTextPaperDecision"),
    "hydratext-fast": Entry("score", _FAST, "FastSearch", "HydraTextFast", takes_effort=True),
    "hydratext-fast-decision": Entry("decision", _FAST, recipe="HydraTextFastDecision", takes_effort=True),
    "hydratext-fast:learn": Entry("score", _FAST, takes_effort=True, learns=True),
    "hydratext-fast-decision:learn": Entry("decision", _FAST, takes_effort=True, learns=True),
    "textfooler": Entry("score", "baselines.stock:textfooler"),
    "pwws": Entry("score", "baselines.stock:pwws"),
    "pso": Entry("score", "baselines.stock:pso"),
    "ga": Entry("score", "baselines.stock:ga"),
    "ls": Entry("score", "baselines.published.ls:local_search", "LocalSearch"),
    "gade": Entry("decision", "baselines.published.gade:gade", "GADe"),
    "texthacker": Entry("decision", "baselines.published.texthacker:texthacker", "TextHacker"),
}


def runnable(*modes: Mode) -> list[str]:
    """The attacks that a command can name."""
    return [name for name, entry in ATTACKS.items() if entry.algorithm and entry.mode in modes]


def default_attack(mode: Mode) -> str:
    return next(name for name in runnable(mode) if ATTACKS[name].learns)


def learns(name: str) -> bool:
    entry = ATTACKS.get(_without_effort(name)[0])
    return entry is not None and entry.learns


def look_up(name: str) -> tuple[Entry, str]:
    """One of our own attacks, and the effort that follows its name."""
    base, detail = _without_effort(name)
    names = runnable("score", "decision")
    if base not in names or (detail and not ATTACKS[base].takes_effort):
        raise SetupError(
            f"There is no attack {name!r}. Choose from {', '.join(names)}, {SHIPPED}:RECIPE, or for your "
            "own, FILE.py:NAME."
        )
    return ATTACKS[base], detail


def _without_effort(name: str) -> tuple[str, str]:
    return (name, "") if name in ATTACKS else name.rpartition(":")[::2]


def split_file(name: str) -> tuple[str, str] | None:
    """The two parts of FILE.py:NAME."""
    file, _, inside = name.rpartition(":")
    return (file, inside) if file.endswith(".py") else None


def is_guest(name: str) -> bool:
    """Whether it names an attack that is written for TextAttack: one that it ships, or a user's."""
    return name.startswith(f"{SHIPPED}:") or split_file(name) is not None


def name_of(attack: object) -> str:
    """An object goes by its attribute `name`, or else by its class."""
    if isinstance(attack, str):
        return attack
    name = str(getattr(attack, "name", None) or getattr(attack, "__name__", type(attack).__name__))
    if name.partition(":")[0] in ATTACKS or is_guest(name):
        raise SetupError(f"The name {name!r} stands for another attack. Give yours another `name`.")
    return name
