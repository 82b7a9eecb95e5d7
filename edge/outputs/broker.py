"""Connecting to an MQTT broker, for the daemon and for its clients."""

import os
import select
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import SettingsError, UnavailableError
from edge.outputs.base import describe
from edge.paths import typed_path
from edge.settings.address import parse_address
from edge.settings.outputs import MqttSettings

KEEPALIVE_S = 5  # the broker publishes the will after one and a half times this without a word
CONNECT_TIMEOUT_S = 3.0  # for each of TCP, TLS and the broker's answer
RETRY_S = 0.5  # between attempts to connect
BATCH_SIZE = 3  # samples for each acknowledgement, and so the most that a stalled broker can deliver late
LISTEN_S = 0.6  # for a daemon that is said to be online; a live one sends six samples or more in that time


class NameTakenError(SettingsError):
    """Another daemon is publishing under the same name."""


class Broker:
    """Where the broker is and how to log in. Making one reads the certificates and connects to nothing."""

    def __init__(self, settings: MqttSettings) -> None:
        self.address = parse_address(settings.url)
        self.sample_topic, self.status_topic, self.disarm_topic, self.ping_topic, self.pong_topic = (
            f"skintrack/{settings.name}/{leaf}" for leaf in ("sample", "status", "disarm", "ping", "pong")
        )
        self._settings = settings
        self._tls = _tls_context(settings) if self.address.tls else None

    def connect(self) -> Client:
        """A new logged-in client with no thread. It is never reconnected, since paho would resend old samples."""
        return self._connect(f"skintrack{os.urandom(7).hex()}")  # every broker must take 23 letters and digits

    def connect_as_daemon(self, listen_s: float = 0.0) -> Client:
        """Raises `NameTakenError`, having disturbed nobody, if another daemon is heard.

        Parameters:
            listen_s: how long to listen for one even if none is said to be online.
        """
        listener = self.connect()
        try:
            taken = self._hears_a_daemon(listener, listen_s)
            listener.disconnect()
        except Exception as error:
            raise self._unavailable(error) from error
        finally:
            drop(listener)
        if taken:
            raise NameTakenError(
                f'another daemon is publishing as "{self._settings.name}" on the broker at {self.address}: '
                "stop it, or give each its own mqtt.name, and restart"
            )
        # With a fixed id the broker ends a dead predecessor, and fires its will, before the successor is online.
        return self._connect(f"skintrack-{self._settings.name}", will=True)

    def _hears_a_daemon(self, client: Client, listen_s: float) -> bool:
        """`online` may be left from a power cut, and one batch of samples from a connection that has gone."""
        acknowledgements: list[object] = []
        messages: list[MQTTMessage] = []
        client.on_subscribe = lambda *details: acknowledgements.append(details)
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.subscribe(self.status_topic)
        _expect(client, lambda: acknowledgements)
        client.subscribe(self.sample_topic)  # a retained status comes before the answer to this
        _expect(client, lambda: messages or acknowledgements[1:])
        if messages and messages[0].payload == b"online":
            listen_s = max(listen_s, LISTEN_S)

        def heard() -> bool:
            return sum(each.topic == self.sample_topic and not each.retain for each in messages) > BATCH_SIZE

        return _await(client, heard, listen_s)

    def _connect(self, client_id: str, *, will: bool = False) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        if username := self._settings.username or self.address.username:
            client.username_pw_set(username, self._settings.password or self.address.password or None)
        if self._tls:
            client.tls_set_context(self._tls)
        if will:
            client.will_set(self.status_topic, "offline", qos=1, retain=True)
        try:
            self._log_in(client)
        except Exception as error:  # whatever listens there may not speak MQTT
            drop(client)
            raise self._unavailable(error) from error
        return client

    def _unavailable(self, error: Exception) -> UnavailableError:
        return UnavailableError(f"cannot connect to the broker at {self.address}: {describe(error)}")

    def _log_in(self, client: Client) -> None:
        answers: list[ReasonCode] = []
        client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
        client.on_socket_open = lambda _client, _data, link: _send_at_once(link)
        client.connect_timeout = CONNECT_TIMEOUT_S
        client.connect(self.address.host, self.address.port, KEEPALIVE_S)
        _expect(client, lambda: answers)
        if answers[0].is_failure:
            raise ConnectionError(f"it refused the login ({answers[0]}); check the user name and password")

    def sign_off(self, client: Client) -> None:
        """Publish `offline` and disconnect. Without the broker's word for it, just hang up, which fires the will."""
        with suppress(RuntimeError, ConnectionError):  # the first is paho's word for a connection that has gone
            message = client.publish(self.status_topic, "offline", qos=1, retain=True)
            if _await(client, message.is_published, RETRY_S):
                client.disconnect()
        drop(client)


def check_broker(settings: MqttSettings) -> None:
    """Log in and out without disturbing a running daemon, or raise a `SkintrackError` that says why not."""
    Broker(settings).connect().disconnect()


def exchange(client: Client) -> bool:
    """Read and write what can be without waiting. False once the connection has gone."""
    while not client.loop_read():
        # TLS may hold data that the socket no longer shows.
        if not (isinstance(link := client.socket(), ssl.SSLSocket) and link.pending()):
            return not (client.want_write() and client.loop_write())
    return False


def await_data(client: Client) -> None:
    """Wait a moment for news on the socket."""
    with suppress(OSError, ValueError):  # closed meanwhile, which the next exchange finds
        if link := client.socket():
            select.select([link], [], [], 0.02)


def drop(client: Client) -> None:
    if link := client.socket():
        link.close()


def _await(client: Client, condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        await_data(client)
        if not exchange(client) and not condition():
            raise ConnectionError("it hung up; check the port, mqtt:// or mqtts://, and any client certificate")
    return True


def _expect(client: Client, answer: Callable[[], object]) -> None:
    if not _await(client, answer, CONNECT_TIMEOUT_S):
        raise TimeoutError("it does not answer")


def _send_at_once(link: object) -> None:
    """Nagle's algorithm would hold a sample back for up to 40 ms."""
    if isinstance(link, socket.socket):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=typed_path(settings.ca_file) if settings.ca_file else None)
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot use mqtt.ca_file {settings.ca_file}: {describe(error)}") from error
    # From Python 3.13 this would refuse certificates made as `man mosquitto-tls` says, for their missing extensions.
    # The chain and the host name are checked without it.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        if settings.cert_file:  # the empty password keeps OpenSSL from asking for one at the terminal
            certificate, key = typed_path(settings.cert_file), typed_path(settings.key_file or settings.cert_file)
            context.load_cert_chain(certificate, key, password="")
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"cannot use mqtt.cert_file {settings.cert_file} and its unencrypted key: {describe(error)}"
        ) from error
    return context
