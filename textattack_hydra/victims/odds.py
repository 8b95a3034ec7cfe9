"""Odds that stay finite at a probability of 0 or 1."""

TINY = 1e-15


def odds(probability: float, against: float | None = None, floor: float = TINY) -> float:
    """Against another probability, or by default against all the rest."""
    return (probability + floor) / ((1 - probability if against is None else against) + floor)
