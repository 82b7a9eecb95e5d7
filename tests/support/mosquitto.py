"""A real Mosquitto on its own port of 127.0.0.1, and a plain subscriber. The benchmarks use them too."""

import contextlib
import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

T = TypeVar("T")


def wait_for(condition: Callable[[], T], what: str = "the condition", timeout: float = 20.0) -> T:
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


class Subscriber:
    """Keeps every message. Each has `topic`, `payload`, `retain` and `timestamp`, its arrival by `time.monotonic`."""

    def __init__(self, port: int, topic: str, qos: int) -> None:
        self.messages: list[MQTTMessage] = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self.client.on_connect = lambda client, *_: client.subscribe(topic, qos)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(20), "the broker did not confirm the subscription"

    def samples(self) -> list[Any]:
        return [json.loads(message.payload) for message in self.messages[:] if message.topic.endswith("/sample")]

    def statuses(self) -> list[str]:
        return [message.payload.decode() for message in self.messages[:] if message.topic.endswith("/status")]

    def publish(self, topic: str, payload: str | bytes = "", retain: bool = False) -> None:
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(20)


class Broker:
    """`with Broker(folder) as broker`. `config` replaces the lines that follow the listener."""

    def __init__(self, folder: Path, config: str = "allow_anonymous true") -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        self._config.write_text(f"user {getpass.getuser()}\nlog_dest none\nlistener {self.port} 127.0.0.1\n{config}\n")
        self._subscribers: list[Subscriber] = []

    def start(self) -> None:
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "install mosquitto"
        self.process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        wait_for(self._listening, "mosquitto to listen")

    def _listening(self) -> bool:
        assert self.process.poll() is None, "mosquitto did not start"
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def subscribe(self, topic: str = "skintrack/#", qos: int = 0) -> Subscriber:
        """A subscriber that is already listening."""
        self._subscribers.append(Subscriber(self.port, topic, qos))
        return self._subscribers[-1]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        for subscriber in self._subscribers:
            subscriber.client.disconnect()
        self.kill()
        for subscriber in self._subscribers:
            subscriber.client.loop_stop()
