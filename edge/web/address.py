"""Where the page listens, and the address at which a browser finds it."""

import ipaddress
import socket
from typing import Any

from edge.errors import UnavailableError
from edge.settings.web import split_address


def machine_name() -> str:
    """Without any domain. With ".local" it is the name that phones find by mDNS."""
    return socket.gethostname().partition(".")[0]


def resolve(listen: str) -> tuple[socket.AddressFamily, tuple[Any, ...]]:
    """The socket address for `web.listen`, by IPv4 if its host has both kinds."""
    try:
        family, *_, address = min(socket.getaddrinfo(*split_address(listen), type=socket.SOCK_STREAM))
    except (OSError, UnicodeError) as error:
        raise UnavailableError(f"cannot serve the page at {listen}: {error}") from None
    return family, address


def is_loopback(address: tuple[Any, ...]) -> bool:
    """If so nothing crosses a network, unless through a proxy or tunnel, which brings its own encryption."""
    return ipaddress.ip_address(address[0]).is_loopback


def url_of(address: tuple[Any, ...]) -> str:
    host, port = address[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = f"{machine_name()}.local"
    elif ":" in host:
        host = f"[{host}]"
    return f"{'http' if is_loopback(address) else 'https'}://{host}:{port}/"
