"""Samples to an MQTT broker, with no backlog.

paho and the kernel queue without limit behind a stalled broker, and only an acknowledgement shows that a message has
left. So samples go in batches. The last of each is sent at QoS 1, TCP's order makes its acknowledgement cover the
rest, and the next batch waits for that. Acknowledging every sample would double the cost of MQTT.

The loop's own thread writes to the non-blocking socket and collects the acknowledgement a frame later: a healthy broker
costs no thread a wake-up. The thread here connects, catches up after a delay, and signs off.
"""

import select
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


class Mqtt(Output):
    """Safe state: no samples, and a retained `offline`."""

    def __init__(self, settings: MqttSettings) -> None:
        self._broker = Broker(settings)
        self._lock = threading.Lock()  # for all that follows; never held while waiting, until `stop`
        self._client: Client | None = None
        self._readable = select.poll()
        self._batch: list[MQTTMessageInfo] = []
        self._waiting: deque[OutputUpdate] = deque()
        self._behind_since: float | None = None
        self._disarm = False
        self._failure = f"connecting to the broker at {self._broker.address}"
        self._refusal: NameTakenError | None = None
        self._wakeup = Wakeup()
        self._stopping = threading.Event()
        self._tried = threading.Event()
        self._thread = threading.Thread(target=self._run, name="Mqtt", daemon=True)
        self._thread.start()
        self._tried.wait(FIRST_CONNECT_TIMEOUT_S)
        if self._refusal:
            raise self._refusal

    def send(self, update: OutputUpdate) -> None:
        with self._lock:
            self._waiting.append(update)
            self._publish()
            if self._waiting:
                self._wakeup.notify()

    def disarm_requested(self) -> bool:
        """Whether anything has arrived on the disarm topic since the last call. Its content is never read."""
        with self._lock:
            # Asking paho costs several times as much as asking the socket.
            if self._client and (len(self._batch) == BATCH_SIZE or self._readable.poll(0)):
                self._exchange()
            requested, self._disarm = self._disarm, False
        return requested

    def fault(self) -> str | None:
        if not self._client:
            return self._failure
        return f"the broker at {self._broker.address} is not keeping up" if self._stalled() else None

    def stop(self) -> None:
        self._stopping.set()
        self._wakeup.notify()

    def close(self) -> None:
        if self._client:
            self._thread.join(CLOSE_TIMEOUT_S)

    def _stalled(self) -> bool:
        since = self._behind_since
        return since is not None and time.monotonic() - since > MAX_LAG_S

    def _publish(self) -> None:
        waiting, now = self._waiting, time.monotonic()
        while waiting and (now - waiting[0].sent > MAX_SAMPLE_AGE_S or (len(waiting) > 1 and self._stalled())):
            waiting.popleft()
        while waiting and self._client and len(self._batch) < BATCH_SIZE:
            payload = msgspec.json.encode(waiting.popleft().sample)
            qos = int(len(self._batch) == BATCH_SIZE - 1)
            self._batch.append(self._client.publish(self._broker.sample_topic, payload, qos))
        self._behind_since = (self._behind_since or now) if waiting else None

    def _exchange(self) -> None:
        if not self._client:
            return
        try:
            if exchange(self._client):
                if len(self._batch) == BATCH_SIZE and self._batch[-1].is_published():
                    self._batch.clear()
                return
            cause = "it hung up"
        except Exception as error:  # paho raises assorted errors at a malformed packet
            cause = describe(error)
        self._failure = f"lost the broker at {self._broker.address}: {cause}"
        drop(self._client)
        self._client = None
        self._wakeup.notify()

    def _run(self) -> None:
        listen_s, served = 0.0, False
        while True:
            try:
                client = self._broker.connect_as_daemon(listen_s)
                served = True
                self._serve(client)
            except NameTakenError as error:  # for good, or this face would reach the other's controller as it restarts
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
        if not self._stopping.is_set():
            client.subscribe([(self._broker.disarm_topic, 0), (self._broker.ping_topic, 0)])
            client.publish(self._broker.status_topic, "online", qos=1, retain=True)
        with self._lock:
            self._batch.clear()
            self._readable = select.poll()
            if link := client.socket():
                self._readable.register(link, select.POLLIN)
            self._client = client
        self._tried.set()
        while self._client:
            with self._lock:
                self._exchange()
                self._publish()
                if self._stopping.is_set() and not self._waiting:
                    self._broker.sign_off(client)
                    return
                behind = bool(self._waiting)
            if behind:
                await_data(client)
            else:
                self._wakeup.wait()

    def _hear(self, client: Client, _data: object, message: MQTTMessage) -> None:
        if message.topic != self._broker.ping_topic:
            self._disarm = True
        elif len(message.payload) <= MAX_PING_BYTES:  # the answer queues behind the samples, and so times their way
            client.publish(self._broker.pong_topic, message.payload)
