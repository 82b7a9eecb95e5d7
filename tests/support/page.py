"""A stand-in for the daemon's loop behind a real page, and a viewer that is not a browser."""

import json
import threading
from contextlib import contextmanager

import numpy as np
from msgspec.structs import replace
from websockets.sync.client import connect

from edge.daemon.handle import DaemonHandle, TrackedFrame
from edge.daemon.status import Status
from edge.sample import Blob, Face, Sample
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
    """Shows `frame` and `status` as the test sets them, and notes the commands that come."""

    def __init__(self, folder, **settings):
        self.frame = Scene(320, 240).frame(Person(160, 120, 80))
        self.mask = np.zeros((60, 80), np.uint8)
        self.status = Status(name="default", mirrored=True, sample=SAMPLE, steering=REPORT)
        self.commands, self.copies = [], 0
        self.handle = DaemonHandle(lambda: self.status)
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
            self.commands += [command for command, _ in self.handle.commands()]
            if self.handle.watched and (frame := self.frame):
                self.copies += 1
                self.handle.show(TrackedFrame(frame, self.mask, self.status.sample, self.status.steering))


@contextmanager
def viewer(url, password="", **options):
    options = {"origin": url.rstrip("/"), "proxy": None, "close_timeout": 0.1, **options}
    with connect(f"ws{url[4:]}socket", **options) as connection:
        connection.send(password)
        yield connection


def update(connection):
    connection.send("next")
    return json.loads(connection.recv(20))
