"""The fixtures that stand for what the outputs are connected to: a real Mosquitto, and the header's pins."""

import pytest

from tests.support.header import STAND_INS, Header
from tests.support.mosquitto import Broker, wait_for

__all__ = ["Broker", "broker", "header", "wait_for"]


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running


@pytest.fixture
def header(tmp_path, monkeypatch):
    """For outputs opened in this process or in a child."""
    header = Header(tmp_path / "header")
    for name, value in header.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(STAND_INS)
    return header
