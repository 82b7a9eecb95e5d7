"""What a viewer is sent. One picture is encoded for all who ask at a time, and none while nobody asks."""

import asyncio
import io
import time

import msgspec
import numpy as np
from msgspec import Struct

from edge.daemon.handle import DaemonHandle, TrackedFrame
from edge.daemon.status import Status
from edge.imaging.frames import to_image
from edge.sample import Sample
from edge.steering.report import Zone
from edge.web.advice import Advice, SteadyAdvice, is_stuck, note, warnings
from edge.web.hints import hints

INTERVAL_S = 0.05  # seconds from one picture to asking for the next, which takes every second frame at 30 fps
FRAME_TIMEOUT_S = 0.25  # seconds to wait for a frame before answering without one
_MAX_SIDE = 640
_QUALITY = 70


class Mask(Struct):
    columns: int
    rows: int
    bits: bytes  # row by row, the highest bit first


class Preview(Struct):
    """A frame with what was found in that very frame."""

    jpeg: bytes
    mask: Mask | None
    sample: Sample
    zone: Zone | None


class PageUpdate(Struct):
    """All that the page shows. It keeps nothing from one to the next."""

    status: Status
    stuck: bool  # whether the loop has stopped, so that `status` is old
    advice: Advice
    note: str
    warnings: list[str]
    preview: Preview | None


class Feed:
    """Makes the updates, on a worker thread."""

    def __init__(self, handle: DaemonHandle) -> None:
        self._handle = handle
        self._making: asyncio.Future[bytes] | None = None
        self._due = 0.0
        self._advice = SteadyAdvice()

    async def next(self) -> bytes:
        """The next `PageUpdate`, as JSON."""
        if self._making is None or self._making.done():
            self._making = asyncio.ensure_future(asyncio.to_thread(self._make))
        return await asyncio.shield(self._making)

    def _make(self) -> bytes:
        time.sleep(max(0.0, self._due - time.monotonic()))
        # The loop has just finished a step when this returns, so the work falls in its idle time.
        picture = self._handle.picture(FRAME_TIMEOUT_S)
        self._due = time.monotonic() + INTERVAL_S
        status, preview = self._handle.status(), _preview(picture) if picture else None
        advice = self._advice.update(status, hints(picture.frame, picture.sample) if picture else [], time.monotonic())
        return msgspec.json.encode(
            PageUpdate(status, is_stuck(status), advice, note(status), warnings(status), preview)
        )


def _preview(picture: TrackedFrame) -> Preview:
    frame, mask, sample, steering = picture
    jpeg = io.BytesIO()
    to_image(frame, _MAX_SIDE).save(jpeg, "JPEG", quality=_QUALITY)
    bits = None if mask is None else Mask(mask.shape[1], mask.shape[0], np.packbits(mask).tobytes())
    return Preview(jpeg.getvalue(), bits, sample, steering.zone)
