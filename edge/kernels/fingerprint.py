"""Finds a camera that hands out the same picture again."""

from collections import deque

from edge.frame import Frame
from edge.kernels.library import kernel

RECENT_FRAMES = 8  # a stuck camera may hand out each of its buffers in turn

_fingerprint = kernel("fingerprint", "fingerprint", 1)


class FrozenCheck:
    """A sensor's noise changes some pixel of four rows in every frame, unless all of them are clipped."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=RECENT_FRAMES)

    def repeats(self, frame: Frame) -> bool:
        fingerprint = _fingerprint(frame.layout)
        if fingerprint in self._recent:
            return bool(fingerprint & 1)
        self._recent.append(fingerprint)
        return False
