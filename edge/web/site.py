"""The page's files and its one WebSocket.

The files hold nothing private. Pictures and commands go by the socket alone, and there are no cookies, so another
site has nothing to post to and no log-in to borrow.

A viewer's first message is the password. After that it sends "next" for each update, or one of the daemon's commands.
Since it asks for an update only when it has shown the last, a slow viewer gets fewer pictures and never old ones.
"""

import asyncio
import json
import logging
import socket
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from edge.daemon.handle import COMMANDS, DaemonHandle
from edge.web.access import AccessControl
from edge.web.feed import Feed

MAX_CONNECTIONS = 200  # so that visitors cannot use up the daemon's file descriptors
MAX_CONNECTIONS_PER_ADDRESS = 24
_TIMEOUT_S = 5  # seconds for a request, the password, or the answer to a ping
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Connection": "close",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

log = logging.getLogger(__name__)
log.setLevel(logging.ERROR)
# Any visitor can fail a handshake or a ping, and must not be able to fill the log that way.
log.addFilter(lambda record: "handler" in record.msg or "process_request" in record.msg)


class _Connection(ServerConnection):
    """Is dropped at once if there are too many."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        address = (self.remote_address or ("",))[0]
        _open[self] = address
        if len(_open) > MAX_CONNECTIONS or list(_open.values()).count(address) > MAX_CONNECTIONS_PER_ADDRESS:
            self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        del _open[self]
        super().connection_lost(exc)


_open: dict[_Connection, str] = {}  # with their addresses; descriptors belong to the process, and so does this


class Site:
    def __init__(self, handle: DaemonHandle, access: AccessControl) -> None:
        self._handle, self._access, self._feed = handle, access, Feed(handle)
        static = Path(__file__).with_name("static")
        self._files = {f"/{path.name}": (_TYPES[path.suffix], path.read_bytes()) for path in static.glob("[!.]*")}
        self._files["/"] = self._files.pop("/index.html")

    async def serve(self, listener: socket.socket, closed: socket.socket) -> None:
        """Answer on `listener` until the other end of `closed` is closed."""
        closed.setblocking(False)
        async with serve(
            self._talk,
            sock=listener,
            process_request=self._answer,
            create_connection=_Connection,
            compression=None,
            server_header=None,
            open_timeout=_TIMEOUT_S,
            ping_interval=_TIMEOUT_S,
            ping_timeout=_TIMEOUT_S,
            close_timeout=1,
            max_size=1024,
            logger=log,
        ) as server:
            await asyncio.get_running_loop().sock_recv(closed, 1)
            for connection in list(_open):  # or the server would wait for stalled viewers and idle connections
                if connection.server is server:
                    connection.transport.abort()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """The response to a request; None to open the socket."""
        host, origin = (", ".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        path = request.path.partition("?")[0]
        if not self._access.knows(host):
            advice = "Open this page by the device's address, or add this name to `names` under [web]."
            return _response(HTTPStatus.MISDIRECTED_REQUEST, "text/plain", advice.encode())
        if request.method != "GET":
            return _response(HTTPStatus.METHOD_NOT_ALLOWED)
        if path == "/socket":
            return None if self._access.is_own(origin, host) else _response(HTTPStatus.FORBIDDEN)
        return _response(HTTPStatus.OK, *self._files[path]) if path in self._files else _response(HTTPStatus.NOT_FOUND)

    async def _talk(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed, TimeoutError):
            attempt = await asyncio.wait_for(connection.recv(), _TIMEOUT_S)
            wait = self._access.admit(str(attempt), connection.remote_address[0], time.monotonic())
            if wait is not None:
                await connection.send(json.dumps({"type": "refused", "wait": wait}))
                return
            # Sending has a task of its own, so that a Stop is heard even while a picture cannot be delivered.
            asked = asyncio.Event()
            sender = asyncio.create_task(self._send_updates(connection, asked))
            try:
                async for message in connection:
                    if message == "next":
                        asked.set()
                    elif isinstance(message, str) and message in COMMANDS:
                        self._handle.send(message)
                    else:
                        await connection.close(CloseCode.POLICY_VIOLATION, "no such command")
                        return
            finally:
                sender.cancel()

    async def _send_updates(self, connection: ServerConnection, asked: asyncio.Event) -> None:
        with suppress(ConnectionClosed):
            while await asked.wait():
                asked.clear()
                await connection.send(await self._feed.next(), text=True)


def _response(status: HTTPStatus, kind: str = "text/plain", body: bytes = b"") -> Response:
    body = body or status.phrase.encode()
    headers = Headers({**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))})
    return Response(status, status.phrase, headers, body)
