"""A recording's frames, compressed without loss. All of this is part of the stored format."""

from typing import Annotated, Literal

import av
import numpy as np
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.frame import Frame, require_video_size

_CODEC = "ffvhuff"
_SHEET_WIDTH = 1024  # pixels

Side = Annotated[int, Meta(ge=1)]


class Packed(Struct):
    """A frame, losslessly compressed."""

    width: Side
    height: Side
    matrix: Literal["rgb", "bt601", "bt709", "bt2020"]
    full_range: bool
    tables: bytes  # the codec's extradata
    pixels: bytes


class Packer:
    """Lays a frame's planes end to end on one grey sheet, which suits any size and layout, and codes that with FFmpeg.

    Its Huffman codec halves a camera's frame at a fraction of zlib's cost, and lets go of the interpreter meanwhile.
    Each frame stands alone. The encoder is kept only because a new one costs seven times as much as a frame does.
    """

    def __init__(self) -> None:
        self._encoder: av.VideoCodecContext | None = None

    def pack(self, frame: Frame) -> Packed:
        length = sum(plane.size for plane in frame.planes)
        sheet = np.empty((_rows(length), _SHEET_WIDTH), np.uint8)
        np.concatenate(frame.planes, axis=None, out=sheet.reshape(-1)[:length])
        sheet.reshape(-1)[length:] = 0
        if not self._encoder or self._encoder.height != len(sheet):
            self._encoder = _codec("w", len(sheet))
            self._encoder.pix_fmt = "gray"
        (packet,) = self._encoder.encode(av.VideoFrame.from_numpy_buffer(sheet, "gray"))
        tables = self._encoder.extradata or b""
        return Packed(frame.width, frame.height, frame.matrix, frame.full_range, tables, bytes(packet))


def unpack(packed: Packed) -> Frame:
    require_video_size(packed.width, packed.height)
    halved = packed.matrix != "rgb"
    shape = ((packed.height + halved) >> halved, (packed.width + halved) >> halved)
    first, other = packed.width * packed.height, shape[0] * shape[1]
    decoder = _codec("r", _rows(first + 2 * other))
    decoder.extradata = packed.tables
    try:
        (sheet,) = decoder.decode(av.Packet(packed.pixels))
    except (av.FFmpegError, ValueError) as error:
        raise InputError("a frame cannot be decoded") from error
    a, b, c, _ = np.split(np.asarray(sheet.to_ndarray()).reshape(-1), [first, first + other, first + 2 * other])
    planes = a.reshape(packed.height, packed.width), b.reshape(shape), c.reshape(shape)
    return Frame(planes, packed.matrix, packed.full_range)


def _codec(mode: Literal["r", "w"], rows: int) -> av.VideoCodecContext:
    codec = av.CodecContext.create(_CODEC, mode)
    assert isinstance(codec, av.VideoCodecContext)
    codec.height, codec.width, codec.thread_count = rows, _SHEET_WIDTH, 1
    return codec


def _rows(length: int) -> int:
    return -(-length // _SHEET_WIDTH)
