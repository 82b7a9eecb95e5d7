"""What five viewers of the page over TLS, one of them stalled, cost the daemon's loop at 30 fps.

Spells with and without viewers take turns, so that both meet the same noise. The viewers live in another process.
"""

import argparse
import http.client
import itertools
import json
import multiprocessing
import os
import socket
import ssl
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from edge.daemon.serve import serve
from edge.settings.loader import Settings
from edge.settings.web import WebSettings
from edge.sources.base import Capture, Source
from edge.sources.scene.demo import RATE, DemoSource
from edge.web.server import Page

SPELL = 8  # seconds
PASSWORD = "for the benchmark"
READERS = 4
NONE, FIRST, FIVE = "0", "5, first visit", "5"  # the kinds of spell
PAGE_MIB = os.sysconf("SC_PAGESIZE") / 2**20


class Metronome(Source):
    """Hands out ready frames on a camera's fixed beat, and times each step from when its frame was due."""

    view = "benchmark"

    def __init__(self, spells: int, viewers: Connection) -> None:
        demo = DemoSource()
        self._frames = [demo.picture(3.5 + index / RATE) for index in range(30)]
        self._spells, self._viewers = spells, viewers
        self.latencies: dict[str, list[float]] = {NONE: [], FIVE: [], FIRST: []}
        self.cpu = dict.fromkeys(self.latencies, 0.0)
        self.resident: dict[str, float] = {}
        self.pictures = 0

    def __iter__(self) -> Iterator[Capture]:
        frames = itertools.cycle(self._frames + self._frames[::-1])
        for _ in range(RATE):  # until it has locked
            yield Capture(next(frames), time.monotonic())
        for kind in (NONE, FIRST, *(FIVE, NONE) * self._spells)[:-1]:
            if kind != NONE:
                self._viewers.send(None)
            start, cpu = time.monotonic(), time.process_time()
            for due in start + np.arange(1, SPELL * RATE) / RATE:
                time.sleep(max(0, due - time.monotonic()))
                yield Capture(next(frames), float(due))
                self.latencies[kind].append(time.monotonic() - due)
            self.cpu[kind] += time.process_time() - cpu
            self.resident.setdefault(kind, int(Path("/proc/self/statm").read_text().split()[1]) * PAGE_MIB)
            if kind != NONE:
                pictures = self._viewers.recv()  # they have left
                self.pictures += pictures if kind == FIVE else 0

    def close(self) -> None:
        self._viewers.close()


def watch(port: int, stalled: bool) -> int:
    """One viewer for one spell; gives the pictures that it got. A stalled one keeps asking and reads nothing."""
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    pictures, end = 0, time.monotonic() + SPELL
    with closing(http.client.HTTPSConnection("127.0.0.1", port, context=trusting)) as page:
        page.request("POST", "/login", json.dumps({"password": PASSWORD}), {"Origin": f"https://127.0.0.1:{port}"})
        token = json.load(page.getresponse())["token"]
        request = f"GET /update HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n".encode()
        if stalled:
            page.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        while time.monotonic() < end:
            if stalled:
                page.send(request)
                time.sleep(1 / RATE)
            else:
                page.request("GET", "/update", headers={"Authorization": f"Bearer {token}"})
                pictures += b'"jpeg"' in page.getresponse().read()
    return pictures


def audience(port: int, daemon: Connection) -> None:
    os.nice(19)  # real viewers are on other machines
    with ThreadPoolExecutor(READERS + 1) as pool:
        while True:
            daemon.recv()
            daemon.send(sum(pool.map(watch, itertools.repeat(port), [True] + [False] * READERS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spells", type=int, default=6, help=f"of {SPELL} s, with viewers and as many without")
    spells = parser.parse_args().spells
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    near, far = multiprocessing.Pipe()
    multiprocessing.Process(target=audience, args=(port, far), daemon=True).start()
    far.close()
    source = Metronome(spells, near)
    with tempfile.TemporaryDirectory() as state:
        os.environ["STATE_DIRECTORY"] = state
        Path(state, "page-password.txt").write_text(PASSWORD)
        web = WebSettings(listen=f"0.0.0.0:{port}")  # on loopback it would not be TLS
        serve(
            Settings(),
            source,
            open_page=lambda handle, folder: closing(Page(web, handle, folder)),
            until=lambda report: False,
        )

    print("       viewers  frames  dropped  median ms  p99 ms  worst ms  % of a core")
    for kind, seconds in source.latencies.items():
        median, p99, worst = 1000 * np.percentile(seconds, (50, 99, 100))
        dropped = sum(latency > 1 / RATE for latency in seconds)  # still busy when the next frame was due
        load = 100 * source.cpu[kind] / (len(seconds) / RATE)
        print(f"{kind:>14}  {len(seconds):6}  {dropped:7}  {median:9.2f}  {p99:6.2f}  {worst:8.2f}  {load:11.1f}")
    print(f"Each reading viewer got {source.pictures / (READERS * spells * SPELL):.1f} pictures a second.")
    print(f"The first visit and the certificate added {source.resident[FIRST] - source.resident[NONE]:.1f} MiB.")


if __name__ == "__main__":
    main()
