"""`skintrack run` on a ring of ready-made buffers, so that the source costs only their wrapping.

python -m scripts.benchmarks.ready_daemon FRAMES.npy paced|flat-out [OPTIONS OF RUN]
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does before it imports numpy

import itertools
import sys
import time
from collections.abc import Iterator

import numpy as np

from edge.cli import main
from edge.daemon import serve
from edge.frame import Frame
from edge.sources.base import Capture, Source

RATE = 30


class Ring(Source):
    """Flat out, its timestamps still advance by a thirtieth of a second, and so run ahead of the clock."""

    view, mirrored, sensor = "demo", True, True

    def __init__(self, path: str, paced: bool) -> None:
        self._buffers = list(np.asarray(np.load(path, mmap_mode="r")))
        self._paced = paced

    def __iter__(self) -> Iterator[Capture]:
        due = time.monotonic()
        rows, width = self._buffers[0].shape
        for buffer in itertools.cycle(self._buffers):
            if self._paced:
                time.sleep(max(0, due - time.monotonic()))
            taken = time.monotonic() if self._paced else due
            yield Capture(Frame.from_yuv420(buffer, width, rows * 2 // 3), taken)
            due += 1 / RATE

    def close(self) -> None:
        """Nothing is held."""


if __name__ == "__main__":
    serve.open_source = lambda settings: Ring(sys.argv[1], sys.argv[2] == "paced")
    main(["run", *sys.argv[3:]])
