"""The real daemon in a process of its own, with its page over TLS behind a link that can be slowed or cut."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from edge.daemon.control import ask
from edge.errors import UnavailableError
from edge.files import replace_file
from edge.steering.profile_file import save_calibration
from tests.support.broker import wait_for
from tests.support.relay import Relay
from tests.support.staged_daemon import CALIBRATION, CRAWL_S, FRAME_S, Stage

PASSWORD = "the chair's password"


class WiFi(Relay):
    down = False

    def cut(self):
        """Until `down` is false again."""
        self.down = True
        for link in self._links:
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while self._server.fileno() >= 0:  # it also returns when the daemon is down
            super()._accept()

    def _read(self, source, held, delayed):
        if self.down:
            held.put(None)
        else:
            super()._read(source, held, delayed)

    def _write(self, sink, held):
        super()._write(sink, held)
        with suppress(OSError):  # the other end has gone, and a browser must learn of that
            sink.shutdown(socket.SHUT_RDWR)


class Chair:
    def __init__(self, folder, calibrated=True, settings="", **stage):
        self.folder, self._stage, self._settings, self.wifi = folder, Stage(), settings, None
        self.stage(**stage)
        if calibrated:
            save_calibration(CALIBRATION, folder / "trial-calibration.json")
        (folder / "page-password.txt").write_text(PASSWORD)
        self.port = 0
        self.start()
        self.wifi = WiFi(self.port)
        self.url = f"https://127.0.0.1:{urlsplit(self.wifi.url).port}/"

    def start(self):
        settings, log = self.folder / "settings.toml", self.folder / "log"
        settings.write_text(f'source = "demo"\nweb = {{ listen = "0.0.0.0:{self.port}" }}\n{self._settings}')
        with log.open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tests.support.staged_daemon", self.folder / "stage.json", "--config", settings],
                cwd=Path(__file__).parents[2],
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env={**os.environ, "STATE_DIRECTORY": self.folder},
            )
        self.port = int(wait_for(lambda: re.search(r"https://\S+:(\d+)/", log.read_text()), timeout=60)[1])
        self.until(lambda status: status.sample)

    def cut_power(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.cut_power()
        self.wifi.__exit__()

    def stage(self, **fields):
        self._stage = replace(self._stage, **fields)
        replace_file(self.folder / "stage.json", msgspec.json.encode(self._stage))

    def status(self):
        return ask(folder=self.folder)

    def until(self, condition):
        def check():
            time.sleep(0.03)
            with suppress(UnavailableError):
                return condition(status := self.status()) and status
            return None

        return wait_for(check, timeout=60)

    def until_mode(self, mode):
        return self.until(lambda status: status.steering.mode == mode)

    def wait(self, seconds):
        """Of simulated time at its usual pace."""
        self.stage(step=FRAME_S)
        seq = self.status().sample.seq
        self.until(lambda status: status.sample.seq > seq + seconds / FRAME_S)

    def arm(self):
        """By the button. Time then crawls, so that it stays armed."""
        self.wait(1.1)
        self.until(lambda status: status.steering.awaited == "button")
        self.stage(taps=self._stage.taps + 1)
        self.until_mode("driving")
        self.stage(step=CRAWL_S)

    def dip_twice(self):
        """The pause gesture, which the person makes in step with the frames."""
        self.stage(step=FRAME_S, dips=self._stage.dips + 1)
