"""Samples to an MQTT broker, with no backlog.

paho and the kernel queue without limit behind a stalled broker, and only an acknowledgement shows that a message has
left. So samples go in batches. The last of each is sent at QoS 1, TCP's order makes its acknowledgement cover the
rest, and the next batch waits for that. Acknowledging every sample would double the cost of MQTT.

The loop's own thread writes to the non-blocking socket. The thread here connects, reads, catches up after a delay, and
signs off. So the acknowledgement, which costs paho more than a sample does, is never in a frame's way.
"""

import select
import socket
import threading
import time
from collections import deque

import msgspec
from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo

from edge.outputs.base import CLOSE_TIMEOUT_S, Output, OutputUpdate, Wakeup, describe
from edge.outputs.broker import BATCH_SIZE, RETRY_S, Broker, NameTakenError, await_data, drop, exchange
from edge.settings.outputs import MqttSettings

MAX_LAG_S = 0.15  # seconds behind, up to which nothing is lost; beyond it only the newest sample waits
MAX_SAMPLE_AGE_S = 0.4  # seconds after which even that one is not sent
FIRST_CONNECT_TIMEOUT_S = 1.0  # seconds that opening waits for the first connection, so that it gets the first sample
GIVE_WAY_S = 1.5  # that a daemon which began without its broker listens, so that the name's holder reconnects first
MAX_PING_BYTES = 64  # longer pings get no answer
QUIET_MS = 500  # without a word from the broker, after which the connection is checked


class Mqtt(Output):
    """Safe state: no samples, and a retained `offline`."""

    def __init__(self, settings: MqttSettings) -> None:
        self._broker = Broker(settings)
        self._lock = threading.Lock()  # for all that follows; never held while waiting, until `stop`
        self._client: Client | None = None
        self._under_way = 0  # samples of this batch that have been sent
        self._last: MQTTMessageInfo | None = None  # of a full batch
        self._waiting: deque[OutputUpdate] = deque()
        self._behind_since: float | None = None
        self._disarm = False
        self._failure = f"connecting to the broker at {self._broker.address}"
        self._refusal: NameTakenError | None = None
        self._loop_alive = Wakeup()
        self._stopped, self._stopper = socket.socketpair()  # closing one end wakes a thread that polls the other
        self._stopping = threading.Event()
        self._tried = threading.Event()
        self._thread = threading.Thread(target=self._run, name="Mqtt", daemon=True)
        self._thread.start()
        self._tried.wait(FIRST_CONNECT_TIMEOUT_S)
        if self._refusal:
            self.stop()
            raise self._refusal

    def send(self, update: OutputUpdate) -> None:
        with self._lock:
            if self._client and not self._last and not self._waiting:
                self._publish(self._client, update)
            else:
                self._waiting.append(update)
                self._catch_up()
        self._loop_alive.notify()

    def disarm_requested(self) -> bool:
        """Whether anything has arrived on the disarm topic since the last call. Its content is never read."""
        if requested := self._disarm:
            self._disarm = False
        return requested

    def fault(self) -> str | None:
        if not self._client:
            return self._failure
        return f"the broker at {self._broker.address} is not keeping up" if self._stalled() else None

    def stop(self) -> None:
        self._stopping.set()
        self._stopper.close()
        self._loop_alive.notify()

    def close(self) -> None:
        if self._client:
            self._thread.join(CLOSE_TIMEOUT_S)

    def _stalled(self) -> bool:
        since = self._behind_since
        return since is not None and time.monotonic() - since > MAX_LAG_S

    def _publish(self, client: Client, update: OutputUpdate) -> None:
        self._under_way += 1
        if self._under_way < BATCH_SIZE:
            client.publish(self._broker.sample_topic, msgspec.json.encode(update.sample))
        else:
            self._last = client.publish(self._broker.sample_topic, msgspec.json.encode(update.sample), qos=1)

    def _catch_up(self) -> None:
        """Drop the samples that have waited too long, and send as many of the others as the batch has room for."""
        waiting, now = self._waiting, time.monotonic()
        while waiting and (now - waiting[0].sent > MAX_SAMPLE_AGE_S or (len(waiting) > 1 and self._stalled())):
            waiting.popleft()
        while waiting and self._client and not self._last:
            self._publish(self._client, waiting.popleft())
        self._behind_since = (self._behind_since or now) if waiting else None

    def _run(self) -> None:
        listen_s, served = 0.0, False
        with self._stopped:
            while True:
                try:
                    client = self._broker.connect_as_daemon(listen_s)
                    served = True
                    self._serve(client)
                except NameTakenError as error:  # for good, or this face would steer when the other restarts
                    self._failure, self._refusal = str(error), error
                except Exception as error:
                    self._failure, self._client = describe(error), None
                self._tried.set()
                listen_s = 0.0 if served else GIVE_WAY_S
                if self._refusal or self._stopping.wait(RETRY_S):
                    return

    def _serve(self, client: Client) -> None:
        """Returns when the connection is lost or has been signed off."""
        client.on_message = self._hear
        news = select.poll()
        for each in filter(None, (client.socket(), self._stopped)):
            news.register(each, select.POLLIN)
        if not self._stopping.is_set():
            client.subscribe([(self._broker.disarm_topic, 0), (self._broker.ping_topic, 0)])
            client.publish(self._broker.status_topic, "online", qos=1, retain=True)
        with self._lock:
            self._client, self._under_way, self._last = client, 0, None
        self._tried.set()
        quiet = False
        while True:
            with self._lock:
                if not self._read(client, quiet):
                    return
                if self._waiting:
                    self._catch_up()
                if (stopping := self._stopping.is_set()) and not self._waiting:
                    self._broker.sign_off(client)
                    return
            if stopping:
                await_data(client)
            elif quiet := not news.poll(QUIET_MS):
                self._loop_alive.wait()  # a hung loop must not keep its connection alive, or the will would not fire

    def _read(self, client: Client, keep_alive: bool) -> bool:
        """Take what the broker has sent. False if the connection has gone."""
        try:
            if exchange(client) and not (keep_alive and client.loop_misc()):
                if self._last and self._last.is_published():
                    self._under_way, self._last = 0, None
                return True
            cause = "it hung up"
        except Exception as error:  # paho raises assorted errors at a malformed packet
            cause = describe(error)
        self._failure, self._client = f"lost the broker at {self._broker.address}: {cause}", None
        drop(client)
        return False

    def _hear(self, client: Client, _data: object, message: MQTTMessage) -> None:
        if message.topic != self._broker.ping_topic:
            self._disarm = True
        elif len(message.payload) <= MAX_PING_BYTES:  # the answer queues behind the samples, and so times their way
            client.publish(self._broker.pong_topic, message.payload)
