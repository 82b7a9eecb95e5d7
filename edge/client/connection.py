"""One connection of a client to the broker: it feeds the inbox, pings the daemon, and sees a disarm through."""

import math
import os
import struct
import threading
import time
from collections.abc import Callable

import msgspec
from paho.mqtt.client import MQTTMessage, MQTTMessageInfo

from edge.client.inbox import Inbox
from edge.outputs.broker import CONNECT_TIMEOUT_S, Broker, drop
from edge.sample import VERSION, Sample

REPEAT_S = 0.25  # between messages of one kind that wait for an answer
POLL_S = 0.02  # the longest wait for the socket, and so for a disarm to leave
OBEY_S = 0.15  # for the daemon to read a disarm that the broker has; it looks at least every 0.1
_PING = struct.Struct("<8sd")  # whose it is, and when it was sent
_DECODER = msgspec.json.Decoder(Sample)


class Disarm:
    """A request that outlives any connection. The first of several that overlap stands for them all."""

    def __init__(self) -> None:
        self._confirmed = threading.Event()
        self._confirmed.set()
        self.request, self.confirm, self.wait = self._confirmed.clear, self._confirmed.set, self._confirmed.wait

    @property
    def pending(self) -> bool:
        return not self._confirmed.is_set()


class Connection:
    def __init__(
        self, broker: Broker, inbox: Inbox, disarm: Disarm, on_sample: Callable[[Sample], object] | None
    ) -> None:
        self._broker, self._inbox, self._disarm, self._on_sample = broker, inbox, disarm, on_sample
        self._token = os.urandom(8)
        self._quick = False  # whether the broker has answered in less than a sample's life
        self._subscribed_at: float | None = None  # while waiting for that answer
        self._probe_due = self._disarm_due = self._heard_at = -math.inf
        self._asking: tuple[MQTTMessageInfo, float] | None = None  # a disarm that the broker has not acknowledged
        self._obeyed_from = math.inf
        self._client = broker.connect()
        self._client.on_message = lambda _client, _data, message: self._hear(message)
        self._client.on_subscribe = lambda *_: self._time_the_link()

    def follow(self, closing: threading.Event) -> None:
        """Raises when the connection is lost."""
        try:
            self._inbox.reconnect()
            while not closing.is_set():
                self._probe(time.monotonic())
                self._ask_to_disarm(time.monotonic())
                if self._client.loop(POLL_S):
                    raise ConnectionError(f"lost the broker at {self._broker.address}")
            self._client.disconnect()
        finally:
            drop(self._client)

    def _probe(self, now: float) -> None:
        """The inbox cannot see a delay that was there from the first sample, so subscribing is timed."""
        broker = self._broker
        if now < self._probe_due or self._subscribed_at is not None:
            return
        if not self._quick:
            self._subscribed_at, self._probe_due = now, now + REPEAT_S
            self._client.subscribe(
                [(topic, 0) for topic in (broker.status_topic, broker.sample_topic, broker.pong_topic)]
            )
        elif self._inbox.wants_ping() and now - self._heard_at < REPEAT_S:
            self._probe_due = now + REPEAT_S
            self._client.publish(broker.ping_topic, _PING.pack(self._token, now))

    def _time_the_link(self) -> None:
        if self._subscribed_at is not None:
            round_trip, self._subscribed_at = time.monotonic() - self._subscribed_at, None
            self._quick = round_trip < self._inbox.max_age
            if not self._quick:
                self._inbox.clear(f"the samples are late: the broker takes {round_trip:.2f} s to answer")

    def _ask_to_disarm(self, now: float) -> None:
        if self._asking:
            message, asked_at = self._asking
            if message.is_published():
                self._asking = None
                # With no daemon listening the message went nowhere, and one that starts later may arm itself.
                if self._disarm.pending and now - self._heard_at < REPEAT_S:
                    self._obeyed_from = min(self._obeyed_from, now + OBEY_S)
            elif now - asked_at > CONNECT_TIMEOUT_S:
                raise ConnectionError(f"the broker at {self._broker.address} does not answer")
        elif self._disarm.pending and now >= self._disarm_due:
            self._asking, self._disarm_due = (
                (self._client.publish(self._broker.disarm_topic, qos=1), now),
                now + REPEAT_S,
            )

    def _hear(self, message: MQTTMessage) -> None:
        if message.topic == self._broker.status_topic:
            if message.payload != b"online":
                self._inbox.clear("the daemon is offline")
                self._heard_at, self._obeyed_from = -math.inf, math.inf
        elif message.retain:  # the daemon retains nothing else, so this is someone's copy of an old message
            return
        elif message.topic == self._broker.sample_topic:
            self._read(message.payload)
        elif len(message.payload) == _PING.size and message.payload.startswith(self._token):
            self._inbox.answered(_PING.unpack(message.payload)[1])

    def _read(self, payload: bytes | bytearray) -> None:
        try:
            sample = _DECODER.decode(payload)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            self._inbox.clear(f"a message is not a sample: {error}")
            return
        if sample.version != VERSION:
            self._inbox.clear(f"the daemon sends version {sample.version} and this client reads {VERSION}")
            return
        now = self._heard_at = time.monotonic()
        current = self._quick and self._inbox.put(sample, now)
        # A paused user can still resume, and an earlier release sends no mode.
        if current and now >= self._obeyed_from and sample.mode == "disarmed" and not sample.armed:
            self._obeyed_from, self._disarm_due = math.inf, -math.inf
            self._disarm.confirm()
        if self._on_sample:
            self._on_sample(sample)
