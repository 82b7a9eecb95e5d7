"""`skintrack run`, with a drawn camera that obeys standard input.

python -m tests.support.faulty_daemon [OPTIONS OF RUN]
"""

import ctypes
import itertools
import os
import select
import sys
import time
from collections.abc import Iterator
from unittest import mock

from edge.cli import main
from edge.frame import Frame
from edge.sources.base import DEADLINE_S, Capture, Source
from edge.sources.scene import Scene
from edge.sources.scene.demo import RATE, USER

VIEW = "fault injection"
REACH = 0.15  # face widths
#: One byte each.
REST, LEAN, GONE, STALL, REPEAT, RAISE, HANG, HOG = (bytes([letter]) for letter in b"nlgsrxhb")


class Camera(Source):
    """A frame's time stamp is when it is handed over. Drawing it counts towards each time to stop."""

    view = VIEW
    sensor = True

    def __init__(self) -> None:
        self._scene = Scene()
        self._lift = 0.0

    def __iter__(self) -> Iterator[Capture]:
        order, due, frame, count = REST, time.monotonic(), None, itertools.count()
        while True:
            due = max(due + 1 / RATE, time.monotonic())
            order = _order_at(due, order)
            if order == RAISE:
                raise RuntimeError("an injected fault")
            while order == HOG:  # PyDLL keeps the GIL, as libcamera's bindings do
                ctypes.PyDLL(None).read(0, byte := ctypes.create_string_buffer(1), 1)
                order = byte.raw
            while order == HANG:
                order = _order_at(time.monotonic() + DEADLINE_S, order)
            if order == STALL:
                due += DEADLINE_S - 1 / RATE
                order = _order_at(due, order)
                yield Capture(None, time.monotonic())
                continue
            if order != REPEAT:
                frame = self._draw(order)
                frame.planes[0][:, 0] = next(count) % 256  # the scene's noise recurs now and then, unlike a sensor's
            yield Capture(frame, time.monotonic())

    def _draw(self, order: bytes) -> Frame:
        if order == GONE:
            return self._scene.frame()
        self._lift += max(-6, min(6, (REACH * USER.width if order == LEAN else 0) - self._lift))
        return self._scene.frame(USER._replace(y=USER.y - self._lift))

    def close(self) -> None:
        """Nothing is held."""


def _order_at(moment: float, order: bytes) -> bytes:
    while select.select([0], [], [], max(0, moment - time.monotonic()))[0]:
        order = os.read(0, 1) or sys.exit("the fault script has gone")
    return order


if __name__ == "__main__":
    with mock.patch("edge.daemon.serve.open_source", lambda settings: Camera()):
        main(["run", *sys.argv[1:]])
