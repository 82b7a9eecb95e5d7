"""The `broker` fixture: a real Mosquitto."""

import pytest

from tests.support.mosquitto import Broker, wait_for

__all__ = ["Broker", "broker", "wait_for"]


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running
