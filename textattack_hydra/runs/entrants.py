"""From the names of a run's attacks to the attacks themselves."""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name

from textattack_hydra.attack.entrant import Entrant
from textattack_hydra.catalogue import is_guest, look_up
from textattack_hydra.runs.loading import model_prints
from textattack_hydra.runs.settings import Settings
from textattack_hydra.victims.victim import Victim

ATTACK_PRINT = "attack {}"  # the key of a guest's fingerprint


def open_guests(settings: Settings) -> dict[str, Entrant]:
    """Those that are written for TextAttack, which is imported only for them."""
    if not (names := [name for name in settings.attacks or () if name in settings.objects or is_guest(name)]):
        return {}
    from textattack_hydra.baselines.guests.load import load_guest

    return {name: load_guest(name, settings.objects.get(name), settings.protect) for name in names}


def open_ours(name: str, effort: str) -> Entrant:
    entry, detail = look_up(name)
    found = resolve_name(f"textattack_hydra.{entry.algorithm}")
    return Entrant(entry.mode, found(detail or effort) if entry.takes_effort else found)


def loaded_prints(
    settings: Settings, victim: Victim, attacks: Iterable[str], guests: Mapping[str, Entrant]
) -> dict[str, str]:
    """Of all that each process loads for itself."""
    return model_prints(settings, victim, [name for name in attacks if name not in guests]) | guest_prints(
        guests
    )


def guest_prints(guests: Mapping[str, Entrant]) -> dict[str, str]:
    return {ATTACK_PRINT.format(name): guest.fingerprint for name, guest in guests.items()}
