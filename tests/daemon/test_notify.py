import os
import socket

import pytest

from edge.daemon.notify import Watchdog, notify, notify_status


@pytest.fixture
def systemd(monkeypatch):
    name = f"skintrack-test-{os.getpid()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setenv("WATCHDOG_USEC", "2000000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as listener:
        listener.bind(f"\0{name}")
        yield listener


def test_the_watchdog_is_fed_four_times_a_period_and_stretched_for_a_slow_step(systemd):
    watchdog = Watchdog()
    for frame in range(30):
        watchdog.feed(frame / 30)
    with watchdog.extended():
        pass
    heard = [systemd.recv(99) for _ in range(4)]
    assert heard == [b"WATCHDOG=1", b"WATCHDOG=1", b"WATCHDOG_USEC=30000000", b"WATCHDOG_USEC=2000000"]


def test_a_status_stays_one_assignment(systemd):
    notify_status("a\nREADY=1.mp4: no such file")
    assert systemd.recv(99) == b"STATUS=a READY=1.mp4: no such file"


def test_a_listener_that_does_not_read_holds_nothing_up(systemd):
    for count in range(2000):
        notify(f"STATUS={count}")
    assert systemd.recv(99) == b"STATUS=0"
