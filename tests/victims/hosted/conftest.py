import pytest

from textattack_hydra.victims.hosted import transport


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_BACKOFF_SECONDS", 0)
