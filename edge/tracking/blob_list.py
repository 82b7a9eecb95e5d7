"""The sample's list of blobs, with ids that last from frame to frame."""

from edge.kernels.blobs import Moments
from edge.sample import Blob

Box = tuple[int, int, int, int]


class BlobList:
    """Gives each blob the id of the last frame's blob that it overlaps best, larger blobs choosing first."""

    def __init__(self) -> None:
        self._last: tuple[Blob, ...] = ()
        self._next_id = 1

    def update(self, found: list[Moments], step: int) -> tuple[Blob, ...]:
        """`step` is the grid's: pixels a cell."""
        free, blobs, first = list(self._last), [], step // 2
        for moments in found:
            area, x, y, _, _, _, left, top, right, bottom, _ = moments
            box = left * step, top * step, (right - left) * step, (bottom - top) * step
            x_tenths, y_tenths = (20 * step * x + area) // (2 * area), (20 * step * y + area) // (2 * area)
            angle = round(10 * moments.angle) / 10
            identity = self._identify(box, free)
            blobs.append(
                Blob(
                    identity, (x_tenths + 10 * first) / 10, (y_tenths + 10 * first) / 10, area * step * step, box, angle
                )
            )
        self._last = tuple(blobs)
        return self._last

    def _identify(self, box: Box, free: list[Blob]) -> int:
        best, most = -1, 0.1
        for index, blob in enumerate(free):
            share = _overlap(box, blob.box)
            if share > most:
                best, most = index, share
                if share > 0.7:  # no other blob's box is likely to do better
                    break
        if best >= 0:
            return free.pop(best).id
        self._next_id += 1
        return self._next_id - 1


def _overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    if a == b:
        return 1.0
    (ax, ay, a_width, a_height), (bx, by, b_width, b_height) = a, b
    width = min(ax + a_width, bx + b_width) - max(ax, bx)
    height = min(ay + a_height, by + b_height) - max(ay, by)
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / (a_width * a_height + b_width * b_height - width * height)
