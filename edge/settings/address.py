"""A broker's address, as in mqtts://user:password@host:8883."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from edge.errors import SettingsError

_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Address(NamedTuple):
    host: str
    port: int
    tls: bool
    username: str
    password: str

    def __str__(self) -> str:
        """Without the password, for messages."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(url: str) -> Address:
    # The message does not repeat the address, which may hold a password.
    refusal = SettingsError("mqtt.url must look like mqtt://HOST:PORT or mqtts://HOST:PORT, with a port of 1 to 65535")
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise refusal from None
    if parts.scheme not in _PORTS or not host or port == 0 or parts.path.strip("/") or parts.query or parts.fragment:
        raise refusal
    username, password = unquote(parts.username or ""), unquote(parts.password or "")
    return Address(host, port or _PORTS[parts.scheme], parts.scheme == "mqtts", username, password)
