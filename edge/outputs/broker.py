"""Connecting to an MQTT broker, for the daemon and for its clients."""

import select
import socket
import ssl
import time
from contextlib import suppress

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import SettingsError, UnavailableError
from edge.outputs.base import describe
from edge.settings.address import parse_address
from edge.settings.outputs import MqttSettings

KEEPALIVE_S = 5  # the broker publishes the will after one and a half times this without a word
CONNECT_TIMEOUT_S = 3.0  # for each of TCP, TLS and the broker's answer
RETRY_S = 0.5  # between attempts to connect


class Broker:
    """Where the broker is and how to log in. Making one reads the certificates and connects to nothing."""

    def __init__(self, settings: MqttSettings) -> None:
        self.address = parse_address(settings.url)
        self.sample_topic, self.status_topic, self.disarm_topic = (
            f"skintrack/{settings.name}/{leaf}" for leaf in ("sample", "status", "disarm")
        )
        self._settings = settings
        self._tls = _tls_context(settings) if self.address.tls else None

    def connect(self, *, as_daemon: bool = False) -> Client:
        """A new logged-in client with no thread. It is never reconnected, since paho would resend old samples.

        The daemon has a will and a fixed id, so the broker ends a dead predecessor before the successor is online.
        """
        client_id = f"skintrack-{self._settings.name}" if as_daemon else ""
        client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        if username := self._settings.username or self.address.username:
            client.username_pw_set(username, self._settings.password or self.address.password or None)
        if self._tls:
            client.tls_set_context(self._tls)
        if as_daemon:
            client.will_set(self.status_topic, "offline", qos=1, retain=True)
        try:
            self._log_in(client)
        except Exception as error:  # whatever listens there may not speak MQTT
            drop(client)
            raise UnavailableError(f"cannot connect to the broker at {self.address}: {describe(error)}") from error
        return client

    def _log_in(self, client: Client) -> None:
        answers: list[ReasonCode] = []
        client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
        client.on_socket_open = lambda _client, _data, link: _send_at_once(link)
        client.connect_timeout = CONNECT_TIMEOUT_S
        client.connect(self.address.host, self.address.port, KEEPALIVE_S)
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        while not answers:
            if time.monotonic() > deadline:
                raise TimeoutError("it does not answer")
            await_data(client)
            if not exchange(client) and not answers:
                raise ConnectionError("it hung up; check the port, mqtt:// or mqtts://, and any client certificate")
        if answers[0].is_failure:
            raise ConnectionError(f"it refused the login ({answers[0]}); check the user name and password")

    def sign_off(self, client: Client) -> None:
        """Publish `offline` and disconnect. Without the broker's word for it, just hang up, which fires the will."""
        with suppress(RuntimeError):  # paho's word for a connection that has gone
            message = client.publish(self.status_topic, "offline", qos=1, retain=True)
            deadline = time.monotonic() + RETRY_S
            while exchange(client) and not message.is_published() and time.monotonic() < deadline:
                await_data(client)
            if message.is_published():
                client.disconnect()
        drop(client)


def check_broker(settings: MqttSettings) -> None:
    """Log in and out without disturbing a running daemon, or raise a `SkintrackError` that says why not."""
    Broker(settings).connect().disconnect()


def exchange(client: Client) -> bool:
    """Read and write what can be without waiting. False once the connection has gone."""
    return not (client.loop_read() or (client.want_write() and client.loop_write()) or client.loop_misc())


def await_data(client: Client, timeout: float = 0.02) -> bool:
    """Whether the socket has news. The wait is brief, because TLS may hold data that the socket no longer shows."""
    try:
        return not (link := client.socket()) or bool(select.select([link], [], [], timeout)[0])
    except (OSError, ValueError):  # closed meanwhile, which the next exchange finds
        return True


def drop(client: Client) -> None:
    if link := client.socket():
        link.close()


def _send_at_once(link: object) -> None:
    """Nagle's algorithm would hold a sample back for up to 40 ms."""
    if isinstance(link, socket.socket):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file or None)
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot use mqtt.ca_file {settings.ca_file}: {describe(error)}") from error
    try:
        if settings.cert_file:  # the empty password keeps OpenSSL from asking for one at the terminal
            context.load_cert_chain(settings.cert_file, settings.key_file or None, password="")
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"cannot use mqtt.cert_file {settings.cert_file} and its unencrypted key: {describe(error)}"
        ) from error
    return context
