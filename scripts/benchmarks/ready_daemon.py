"""`skintrack run` on a ring of ready-made frames, so that the source costs nothing.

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
        arrays = np.load(path, mmap_mode="r")
        self._frames = [Frame.from_yuv420(array, array.shape[1], array.shape[0] * 2 // 3) for array in arrays]
        self._paced = paced

    def __iter__(self) -> Iterator[Capture]:
        due = time.monotonic()
        for frame in itertools.cycle(self._frames):
            if self._paced:
                time.sleep(max(0, due - time.monotonic()))
            yield Capture(frame, time.monotonic() if self._paced else due)
            due += 1 / RATE

    def close(self) -> None:
        """Nothing is held."""


if __name__ == "__main__":
    serve.open_source = lambda settings: Ring(sys.argv[1], sys.argv[2] == "paced")
    main(["run", *sys.argv[3:]])
