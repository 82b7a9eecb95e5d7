"""The sample's list of blobs, with ids that last from frame to frame."""

import ctypes
from struct import Struct

from edge.errors import InputError
from edge.kernels.blobs import Blobs
from edge.kernels.library import kernel
from edge.sample import Blob

MOST = 16

_update_list = kernel("identity", "update_list", 6)
_HEADER, _RECORD = Struct("2q"), Struct("9q")


class BlobList:
    """Up to `most` blobs, largest first. One that overlaps a blob of the last list takes over its id."""

    def __init__(self, most: int) -> None:
        if not 0 <= most <= MOST:
            raise InputError(f"can list 0 to {MOST} blobs, not {most}")
        self._most, self._list = most, ctypes.create_string_buffer(_HEADER.size + MOST * _RECORD.size)
        self._records = memoryview(self._list).cast("B")[_HEADER.size :]

    def update(self, blobs: Blobs, least_area: int) -> tuple[Blob, ...]:
        """From blobs that have just been labelled. `least_area` is in cells."""
        found = _update_list(
            blobs.runs_address, blobs.runs, max(least_area, 1), self._most, blobs.grid.step, self._list
        )
        records = _RECORD.iter_unpack(self._records[: found * _RECORD.size])
        return tuple(
            [
                Blob(i, x / 10, y / 10, n, (left, top, w, h), angle / 10)
                for i, x, y, n, left, top, w, h, angle in records
            ]
        )
