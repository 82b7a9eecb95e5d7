"""A link to a test's broker that can hold data back, or die without a word."""

import queue
import socket
import threading
import time
from contextlib import suppress


class Relay:
    """What the broker sends arrives `delay` seconds late."""

    def __init__(self, port):
        self.delay = 0.0
        self._port, self._links, self._dead = port, [], set()
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        _start(self._accept)

    def die(self):
        """The present connections swallow everything from now on. New ones work."""
        self._dead.update(self._links)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._server.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                self._links += [near, far]
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    _start(self._read, source, held := queue.SimpleQueue(), source is far)
                    _start(self._write, sink, held)

    def _read(self, source, held, delayed):
        with suppress(OSError):
            while data := source.recv(65536):
                held.put((time.monotonic() + (self.delay if delayed else 0), data))
        held.put(None)

    def _write(self, sink, held):
        with suppress(OSError):
            for due, data in iter(held.get, None):
                time.sleep(max(0, due - time.monotonic()))
                if sink not in self._dead:
                    sink.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for link in (self._server, *self._links):
            with suppress(OSError), link:
                link.shutdown(socket.SHUT_RDWR)


def _start(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()
