"""Opens the page's port. The server behind it is loaded when the first visitor knocks, so that it costs the daemon
neither start-up time nor memory until then."""

import gc
import logging
import select
import socket
import threading
from pathlib import Path

from edge.daemon.handle import DaemonHandle
from edge.errors import UnavailableError
from edge.settings.web import WebSettings, split_address
from edge.web.address import is_loopback, machine_name, resolve, url_of
from edge.web.password import password, password_path

log = logging.getLogger(__name__)


class Page:
    """The set-up page, served from a thread of its own until `close`.

    Parameters:
        folder: where the certificate is kept, and the password unless the settings name its file.
    """

    def __init__(self, settings: WebSettings, handle: DaemonHandle, folder: Path) -> None:
        host, _ = split_address(settings.listen)
        family, address = resolve(settings.listen)
        try:
            self._listener = socket.create_server(address, family=family, dualstack_ipv6=host == "::")
        except OSError as error:
            raise UnavailableError(f"cannot serve the page at {settings.listen}: {error}") from None
        self.url = url_of(self._listener.getsockname())
        self._certificate_folder = None if is_loopback(address) else folder
        # A name of its own means that a proxy or tunnel brings visitors from elsewhere, even to loopback.
        guarded = self._certificate_folder or settings.names or settings.password_file
        try:
            secret = password(settings, folder) if guarded else None
        except BaseException:
            self._listener.close()
            raise
        machine = machine_name()
        names = (machine, f"{machine}.local", socket.gethostname(), host, *settings.names) if guarded else ()
        #: The file that holds the password; None if the page asks for none.
        self.password_file = password_path(settings, folder) if guarded else None
        self._closed, self._closer = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, args=(handle, secret, names), name="page", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closer.close()
        self._thread.join(2)

    def _serve(self, handle: DaemonHandle, secret: str | None, names: tuple[str, ...]) -> None:
        with self._listener, self._closed:
            if self._closed in select.select([self._listener, self._closed], [], [])[0]:
                return
            import asyncio

            from edge.web.access import AccessControl
            from edge.web.certificate import fingerprint, server_context
            from edge.web.listener import Listener
            from edge.web.site import Site

            gc.freeze()  # a full collection through all these modules would hold up the loop for milliseconds
            tls = None
            if folder := self._certificate_folder:
                try:
                    tls = server_context(folder)
                    log.warning("the page's certificate has the SHA-256 fingerprint %s", fingerprint(folder))
                except UnavailableError as error:  # steering goes on, and nothing is served in the clear
                    log.error("there is no page: %s", error)
                    return
            site = Site(handle, AccessControl(secret, names), tls_only=tls is not None)
            asyncio.run(Listener(self._listener, tls).serve(site.application, self._closed))
