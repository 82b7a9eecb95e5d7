"""For a controller: the newest sample from the daemon, or nothing. It loads neither numpy nor onnxruntime.

with Client("mqtt://controller:PASSWORD@raspberrypi.local:1884") as tracker:
    while True:
        steer = tracker.steer()  # (0, 0) whenever anything is wrong
        drive(steer.x, steer.y)
        time.sleep(0.02)
"""

import threading
import time
from collections.abc import Callable
from typing import Self

from edge.client.connection import Connection, Disarm
from edge.client.inbox import MAX_AGE_S, Inbox
from edge.outputs.base import describe
from edge.outputs.broker import RETRY_S, Broker
from edge.sample import NEUTRAL, Sample, Steer
from edge.settings.outputs import MqttSettings

__all__ = ["Client", "Inbox", "Sample", "Steer"]

CLOSE_TIMEOUT_S = 2.0  # that closing waits for a disarm to be confirmed


class Client:
    """Follows one daemon over MQTT, on a thread of its own that connects and reconnects. Only `close` waits.

    It takes the keys of the [mqtt] table, such as `name`, `username` and `ca_file`. `on_sample` is called on that
    thread with every sample as it arrives, late and invalid ones too.
    """

    def __init__(
        self, url: str, *, max_age: float = MAX_AGE_S, on_sample: Callable[[Sample], object] | None = None, **mqtt: str
    ) -> None:
        self._broker = Broker(MqttSettings(url=url, **mqtt))
        self._inbox = Inbox(max_age)
        self._on_sample = on_sample
        self._disarm = Disarm()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="skintrack client", daemon=True)
        self._thread.start()

    def latest(self) -> Sample | None:
        """The newest sample, or None if it is late, not valid, from before a restart or from before a `disarm`."""
        return None if self._disarm.pending else self._inbox.latest(time.monotonic())

    def steer(self) -> Steer:
        """What to drive by. It is neutral while `latest` is None, and then until the user has returned to neutral."""
        return NEUTRAL if self._disarm.pending else self._inbox.steer(time.monotonic())

    def problem(self) -> str | None:
        """Why `latest` is None, in words."""
        pending = self._disarm.pending
        return self._inbox.problem(time.monotonic()) or ("waiting for the daemon to disarm" if pending else None)

    def disarm(self) -> None:
        """Stop now, and keep asking the daemon to disarm until a sample shows that it has. Nothing on MQTT can arm."""
        self._disarm.request()

    def close(self) -> None:
        self._disarm.wait(CLOSE_TIMEOUT_S)
        self._closing.set()
        self._thread.join(RETRY_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                Connection(self._broker, self._inbox, self._disarm, self._on_sample).follow(self._closing)
            except Exception as error:
                self._inbox.clear(describe(error))
            self._closing.wait(RETRY_S)
        self._inbox.clear("the client is closed")
