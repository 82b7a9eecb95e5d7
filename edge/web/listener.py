"""Takes connections for the page. One port speaks both TLS and plain HTTP, so that an http address can redirect."""

import asyncio
import logging
import socket
import ssl
from collections import Counter
from contextlib import suppress

from aiohttp import web
from aiohttp.http import HttpProcessingError

MAX_CONNECTIONS = 100  # so that visitors cannot use up the daemon's file descriptors or memory
MAX_CONNECTIONS_PER_ADDRESS = 24
_IDLE_S = 60  # after which a connection that brings no request is closed
_STALL_MS = 30_000  # after which one that takes nothing is dropped
_TLS_HANDSHAKE = b"\x16"  # the first byte that a TLS client sends

log = logging.getLogger(__name__)
# Any visitor can send rubbish or hang up, and must not be able to fill the log that way.
_VISITORS_FAULTS = (HttpProcessingError, web.RequestPayloadError, OSError)
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], _VISITORS_FAULTS)))


class Listener:
    """Hands each connection of a listening socket to aiohttp.

    Parameters:
        tls: None for plain HTTP alone.
    """

    def __init__(self, listening: socket.socket, tls: ssl.SSLContext | None) -> None:
        self._listening, self._tls = listening, tls
        self._open: dict[socket.socket, str] = {}  # with their addresses, oldest first

    async def serve(self, application: web.Application, closed: socket.socket) -> None:
        """Answer until the other end of `closed` is closed."""
        runner = web.AppRunner(
            application, access_log=None, logger=log, keepalive_timeout=_IDLE_S, shutdown_timeout=0.1
        )
        await runner.setup()
        assert runner.server
        closed.setblocking(False)
        accepting = asyncio.create_task(self._accept(runner.server))
        await asyncio.get_running_loop().sock_recv(closed, 1)
        accepting.cancel()
        for connection in list(self._open):
            self._drop(connection)
        await runner.cleanup()

    async def _accept(self, server: web.Server) -> None:
        self._listening.setblocking(False)
        async with asyncio.TaskGroup() as greetings:
            while True:
                try:
                    connection, (address, *_) = await asyncio.get_running_loop().sock_accept(self._listening)
                except OSError:  # the visitor has gone, or descriptors have run out
                    await asyncio.sleep(0.1)
                    continue
                self._admit(connection, address)
                greetings.create_task(self._greet(connection, server))
                await asyncio.sleep(0)  # a flood of connections must not starve a Stop

    def _admit(self, connection: socket.socket, address: str) -> None:
        """Room is made at the cost of whoever holds the most, so a new connection, which may bring a Stop, gets in."""
        self._open = {each: peer for each, peer in self._open.items() if each.fileno() >= 0} | {connection: address}
        greediest, count = Counter(self._open.values()).most_common(1)[0]
        if count > MAX_CONNECTIONS_PER_ADDRESS or len(self._open) > MAX_CONNECTIONS:
            self._drop(next(each for each, peer in self._open.items() if peer == greediest))

    def _drop(self, connection: socket.socket) -> None:
        """Whoever reads it then sees its end, and closes it."""
        del self._open[connection]
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    async def _greet(self, connection: socket.socket, server: web.Server) -> None:
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALL_MS)
            loop.add_reader(connection, readable.set)
            try:
                await asyncio.wait_for(readable.wait(), _IDLE_S)
            finally:
                loop.remove_reader(connection)
            secure = connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
        except OSError:
            connection.close()
            return
        with suppress(OSError):  # a browser hangs up to show its warning about the certificate
            await loop.connect_accepted_socket(server, connection, ssl=self._tls if secure else None)
