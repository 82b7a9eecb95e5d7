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


def pack(frame: Frame) -> Packed:
    """Lay the planes end to end on one grey sheet, which suits any size and layout, and code that with FFmpeg.

    Its Huffman codec halves a camera's frame at a fifth of zlib's cost, and lets go of the interpreter meanwhile.
    """
    length = sum(plane.size for plane in frame.planes)
    sheet = np.zeros((_rows(length), _SHEET_WIDTH), np.uint8)
    np.concatenate(frame.planes, axis=None, out=sheet.reshape(-1)[:length])
    encoder = av.CodecContext.create(_CODEC, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = sheet.shape
    encoder.pix_fmt, encoder.thread_count = "gray", 1
    (packet,) = encoder.encode(av.VideoFrame.from_numpy_buffer(sheet, "gray"))
    return Packed(frame.width, frame.height, frame.matrix, frame.full_range, encoder.extradata or b"", bytes(packet))


def unpack(packed: Packed) -> Frame:
    require_video_size(packed.width, packed.height)
    halved = packed.matrix != "rgb"
    shape = ((packed.height + halved) >> halved, (packed.width + halved) >> halved)
    first, other = packed.width * packed.height, shape[0] * shape[1]
    decoder = av.CodecContext.create(_CODEC, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.height, decoder.width = _rows(first + 2 * other), _SHEET_WIDTH
    decoder.extradata, decoder.thread_count = packed.tables, 1
    try:
        (sheet,) = decoder.decode(av.Packet(packed.pixels))
    except (av.FFmpegError, ValueError) as error:
        raise InputError("a frame cannot be decoded") from error
    a, b, c, _ = np.split(np.asarray(sheet.to_ndarray()).reshape(-1), [first, first + other, first + 2 * other])
    planes = a.reshape(packed.height, packed.width), b.reshape(shape), c.reshape(shape)
    return Frame(planes, packed.matrix, packed.full_range)


def _rows(length: int) -> int:
    return -(-length // _SHEET_WIDTH)
