"""What a viewer is sent. One picture is encoded for all who ask at a time, and none while nobody asks."""

import asyncio
import io
import time

import msgspec
import numpy as np
from msgspec import Struct

from edge.sample import Sample
from edge.service.panel import Panel, Picture
from edge.service.status import Status
from edge.sources.images import to_image
from edge.steering.report import Zone
from edge.web.advice import Hint, hints

INTERVAL = 0.05  # seconds from one picture to asking for the next, which takes every second frame at 30 fps
PATIENCE = 0.25  # seconds to wait for a frame before answering without one
_LONGEST_SIDE = 640
_QUALITY = 70


class Mask(Struct):
    columns: int
    rows: int
    bits: bytes  # row by row, the highest bit first


class Shot(Struct):
    """A frame with what was found in that very frame."""

    jpeg: bytes
    mask: Mask | None
    sample: Sample
    zone: Zone | None
    hints: list[Hint]


class Update(Struct, tag="update"):
    status: Status
    shot: Shot | None


class Feed:
    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._making: asyncio.Future[bytes] | None = None
        self._due = 0.0

    async def next(self) -> bytes:
        """The next `Update`, as JSON."""
        if self._making is None or self._making.done():
            self._making = asyncio.ensure_future(asyncio.to_thread(self._make))
        return await asyncio.shield(self._making)

    def _make(self) -> bytes:
        time.sleep(max(0.0, self._due - time.monotonic()))
        # The loop has just finished a turn when this returns, so the work falls in its idle time.
        picture = self._panel.picture(PATIENCE)
        self._due = time.monotonic() + INTERVAL
        return msgspec.json.encode(Update(self._panel.status(), _shot(picture) if picture else None))


def _shot(picture: Picture) -> Shot:
    frame, mask, sample, steering = picture
    jpeg = io.BytesIO()
    to_image(frame, _LONGEST_SIDE).save(jpeg, "JPEG", quality=_QUALITY)
    bits = None if mask is None else Mask(mask.shape[1], mask.shape[0], np.packbits(mask).tobytes())
    return Shot(jpeg.getvalue(), bits, sample, steering.zone, hints(frame, sample))
