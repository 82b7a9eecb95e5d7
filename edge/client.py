"""For a controller: the newest sample from the daemon, or nothing. It loads neither numpy nor onnxruntime.

with Client("mqtt://controller:PASSWORD@raspberrypi.local:1884") as tracker:
    while True:
        steer = tracker.steer()  # (0, 0) whenever anything is wrong
        drive(steer.x, steer.y)
        time.sleep(0.02)
"""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Self

import msgspec
from paho.mqtt.client import MQTTMessage

from edge.errors import SettingsError
from edge.outputs.base import describe, steer_of
from edge.outputs.broker import RETRY_S, Broker, drop
from edge.sample import NEUTRAL, VERSION, Sample, Steer
from edge.settings.outputs import MqttSettings

__all__ = ["Client", "Inbox", "Sample", "Steer"]

MAX_AGE_S = 0.15  # from capture until a sample is too late to drive by
_MAX_DRIFT = 0.001  # seconds a second by which the two clocks may run apart
_SETTLE_S = 0.25  # that a new stream must arrive in real time before it is believed
_CATCH_UP_S = 0.02  # a delay that shrinks by this much in that time is a backlog draining
_MAX_BOOTS = 16  # earlier boots that are remembered, so that their old samples are refused


class _ClockOffset:
    """Relates one boot's clock to ours. Arrival minus capture is the offset plus a delay, so it takes the minimum."""

    def __init__(self) -> None:
        self._offset = self._anchor = math.inf
        self._captured = -math.inf
        self._arrived = self._since = 0.0
        self._settled = False

    def unsettle(self) -> None:
        self._settled, self._anchor = False, math.inf

    def capture_time(self, captured: float, now: float) -> float | None:
        """On our clock, less the link's least delay. None until the stream has shown that it is live."""
        if captured < self._captured:  # the daemon's clock was set back
            self._offset = math.inf
            self.unsettle()
        self._offset = min(self._offset + _MAX_DRIFT * (now - self._arrived), now - captured)
        self._captured, self._arrived = captured, now
        if not self._settled and self._offset < self._anchor - _CATCH_UP_S:
            self._anchor, self._since = self._offset, now
        self._settled = self._settled or now - self._since >= _SETTLE_S
        return captured + self._offset if self._settled else None


class _Latest(NamedTuple):
    sample: Sample | None
    until: float  # when it becomes late
    steer: Steer
    problem: str  # what to say once there is no sample to give


class Inbox:
    """Judges samples from any transport. It is handed the time, from a clock that never steps."""

    def __init__(self, max_age: float = MAX_AGE_S) -> None:
        if not 0 < max_age < math.inf:
            raise SettingsError("max_age must be a number of seconds above 0")
        self._max_age = max_age
        self._boot: str | None = None
        self._seqs: dict[str, int] = {}
        self._clocks: dict[str, _ClockOffset] = {}
        self._interrupted = True
        self.clear("no sample has come yet")

    def put(self, sample: Sample, now: float) -> None:
        """Take a sample as it arrives."""
        if sample.seq <= self._seqs.get(sample.boot, -1):
            return
        self._seqs[sample.boot] = sample.seq
        if len(self._seqs) > _MAX_BOOTS:
            del self._seqs[oldest := next(iter(self._seqs))]
            self._clocks.pop(oldest, None)
        clock = self._clocks.setdefault(sample.boot, _ClockOffset())
        if sample.boot != self._boot:
            self._boot = sample.boot
            clock.unsettle()

        # With no new frame there was no capture, so the sample's time says nothing of the delay.
        captured = None if sample.reason in ("no frame", "frozen") else clock.capture_time(sample.time, now)
        if not sample.valid:
            self.clear(f"not valid: {sample.reason}")
        elif captured is None:
            self.clear("checking that the samples are live")
        else:
            until = captured + self._max_age
            self._interrupted = self._interrupted or self.latest(now) is None
            if sample.steer == NEUTRAL and now < until:
                self._interrupted = False
            self._latest = _Latest(
                sample, until, NEUTRAL if self._interrupted else steer_of(sample), "the samples are late"
            )

    def clear(self, problem: str) -> None:
        self._latest = _Latest(None, -math.inf, NEUTRAL, problem)

    def reconnect(self) -> None:
        """Measure the clocks anew: either may have been set while the link was down."""
        self._clocks.clear()
        self.clear("no sample has come yet")

    def latest(self, now: float) -> Sample | None:
        latest = self._latest
        return latest.sample if now < latest.until else None

    def steer(self, now: float) -> Steer:
        latest = self._latest
        return latest.steer if now < latest.until else NEUTRAL

    def problem(self, now: float) -> str | None:
        latest = self._latest
        return None if now < latest.until else latest.problem


class Client:
    """Follows one daemon over MQTT, on a thread of its own that connects and reconnects. No method waits.

    It takes the keys of the [mqtt] table, such as `name`, `username` and `ca_file`. `on_sample` is called on that
    thread with every sample as it arrives, late and invalid ones too.
    """

    def __init__(
        self, url: str, *, max_age: float = MAX_AGE_S, on_sample: Callable[[Sample], object] | None = None, **mqtt: str
    ) -> None:
        self._broker = Broker(MqttSettings(url=url, **mqtt))
        self._inbox = Inbox(max_age)
        self._on_sample = on_sample
        self._decoder = msgspec.json.Decoder(Sample)
        self._disarm = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="skintrack client", daemon=True)
        self._thread.start()

    def latest(self) -> Sample | None:
        """The newest sample, or None if it is late, not valid or from before a restart."""
        return self._inbox.latest(time.monotonic())

    def steer(self) -> Steer:
        """What to drive by. It is neutral while `latest` is None, and then until the user has returned to neutral."""
        return self._inbox.steer(time.monotonic())

    def problem(self) -> str | None:
        """Why `latest` is None, in words."""
        return self._inbox.problem(time.monotonic())

    def disarm(self) -> None:
        """Ask the daemon to disarm, as soon as the broker can be reached. Nothing on MQTT can arm it."""
        self._disarm = True

    def close(self) -> None:
        self._closing.set()
        self._thread.join(RETRY_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._listen()
            except Exception as error:
                self._inbox.clear(describe(error))
            self._closing.wait(RETRY_S)
        self._inbox.clear("the client is closed")

    def _listen(self) -> None:
        client = self._broker.connect()
        try:
            self._inbox.reconnect()
            client.on_message = lambda _client, _data, message: self._hear(message)
            client.subscribe([(self._broker.status_topic, 0), (self._broker.sample_topic, 0)])
            while True:
                closing = self._closing.is_set()  # read first, so that a last disarm still goes out
                if self._disarm:
                    self._disarm = False
                    client.publish(self._broker.disarm_topic)
                if closing:
                    client.disconnect()
                    return
                if client.loop(0.05):
                    raise ConnectionError(f"lost the broker at {self._broker.address}")
        finally:
            drop(client)

    def _hear(self, message: MQTTMessage) -> None:
        if message.topic == self._broker.status_topic:
            if message.payload != b"online":
                self._inbox.clear("the daemon is offline")
        elif not message.retain:  # the daemon retains no sample, so this is someone's copy of an old one
            self._read(message.payload)

    def _read(self, payload: bytes | bytearray) -> None:
        try:
            sample = self._decoder.decode(payload)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            self._inbox.clear(f"a message is not a sample: {error}")
            return
        if sample.version != VERSION:
            self._inbox.clear(f"the daemon sends version {sample.version} and this client reads {VERSION}")
            return
        self._inbox.put(sample, time.monotonic())
        if self._on_sample:
            self._on_sample(sample)
