"""The sample's list of blobs, with ids that last from frame to frame."""

import ctypes
from struct import Struct

from edge.errors import InputError
from edge.kernels.blobs import Blobs
from edge.kernels.library import kernel
from edge.kernels.sizes import MAX_LISTED_BLOBS
from edge.sample import Blob

_update_list = kernel("identity", "update_list", 6)
_HEADER = Struct("2q")
_RECORD = Struct("9q")


class BlobList:
    """Up to `max_count` blobs, largest first. One that overlaps a blob of the last list takes over its id."""

    def __init__(self, max_count: int) -> None:
        if not 0 <= max_count <= MAX_LISTED_BLOBS:
            raise InputError(f"can list 0 to {MAX_LISTED_BLOBS} blobs, not {max_count}")
        self._max_count, self._list = (
            max_count,
            ctypes.create_string_buffer(_HEADER.size + MAX_LISTED_BLOBS * _RECORD.size),
        )
        self._records = memoryview(self._list).cast("B")[_HEADER.size :]

    def update(self, blobs: Blobs, min_area: int) -> tuple[Blob, ...]:
        """From blobs that have just been labelled. `min_area` is in cells."""
        found = _update_list(
            blobs.runs_address, blobs.runs, max(min_area, 1), self._max_count, blobs.grid.step, self._list
        )
        records = _RECORD.iter_unpack(self._records[: found * _RECORD.size])
        return tuple(
            [
                Blob(i, x / 10, y / 10, n, (left, top, w, h), angle / 10)
                for i, x, y, n, left, top, w, h, angle in records
            ]
        )
