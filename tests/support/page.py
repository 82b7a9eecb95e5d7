"""A stand-in for the daemon's loop behind a real page, and a viewer that is not a browser."""

import http.client
import json
import ssl
import threading
from urllib.parse import urlsplit

import numpy as np
from msgspec.structs import replace

from edge.daemon.handle import DaemonHandle, TrackedFrame
from edge.daemon.recordings import Recordings
from edge.daemon.status import Status
from edge.sample import Blob, Face, Sample
from edge.settings.record import RecordSettings
from edge.settings.web import WebSettings
from edge.sources.scene import Person, Scene
from edge.steering.report import Report, Zone
from edge.web.server import Page

FACE = Face(160, 120, 80, 1)
SAMPLE = Sample(
    1, "boot", 0, 1000.0, 320, 240, "locked", True, None, FACE, (Blob(1, 160, 120, 9, (120, 70, 80, 99), 0),)
)
REPORT = Report("driving", zone=Zone(160, 120, 150, 110, 170, 130))


def lost(reason, state="searching"):
    return replace(SAMPLE, state=state, valid=False, reason=reason, face=None)


class Puppet:
    """Shows `frame` and `status` as the test sets them, and notes the commands and changes that come."""

    def __init__(self, folder, **settings):
        self.frame = Scene(320, 240).frame(Person(160, 120, 80))
        self.mask = np.zeros((60, 80), np.uint8)
        self.status = Status(name="default", mirrored=True, sample=SAMPLE, steering=REPORT)
        self.commands, self.changes, self.copies = [], [], 0
        self.handle = DaemonHandle(lambda: self.status, self.changes.append, Recordings(RecordSettings(), folder))
        self.page = Page(WebSettings(**{"listen": "127.0.0.1:0", **settings}), self.handle, folder)
        self.url = self.page.url
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def set(self, **fields):
        self.status = replace(self.status, **fields)

    def steer(self, **fields):
        self.set(steering=replace(self.status.steering, **fields))

    def close(self):
        self.page.close()
        self._done.set()
        self._thread.join()

    def _run(self):
        while not self._done.wait(0.01):
            while self.handle.commands:
                command, obeyed = self.handle.commands.popleft()
                self.commands.append(command)
                obeyed.set()
            if self.handle.watched and (frame := self.frame):
                self.copies += 1
                self.handle.show(TrackedFrame(frame, self.mask, self.status.sample, self.status.steering))


class Viewer:
    """Speaks to the page's port on this machine over one connection, and takes any certificate."""

    def __init__(self, url, password=None):
        scheme, port = urlsplit(url).scheme, urlsplit(url).port
        self.origin, self.token = f"{scheme}://127.0.0.1:{port}", ""
        if scheme == "https":
            trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
            self.connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=trusting)
        else:
            self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        if password is not None:
            self.token = self.request("/login", {"password": password}).json["token"]

    def request(self, path, content=None, **headers):
        """A POST if there is content. The response gains `body`, and `json` if it is that. None omits a header."""
        headers = {"Origin": self.origin, "Authorization": f"Bearer {self.token}"} | headers
        body = content if isinstance(content, bytes | None) else json.dumps(content).encode()
        given = {name: value for name, value in headers.items() if value is not None}
        self.connection.request("GET" if body is None else "POST", path, body, given)
        response = self.connection.getresponse()
        response.body = response.read()
        response.json = json.loads(response.body) if "json" in response.headers.get("Content-Type", "") else None
        return response

    def command(self, command, query=""):
        return self.request(f"/command{query}", {"command": command})

    def update(self):
        return self.request("/update").json

    def close(self):
        self.connection.close()
