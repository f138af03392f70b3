import time

import pytest

from enose.formats import source


@pytest.fixture
def berlin(monkeypatch):
    """Central European time, by a rule that needs no zone files."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_LENGTH", 200)
