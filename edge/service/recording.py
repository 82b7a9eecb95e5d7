"""The recording's file: a signature, then checksummed chunks, so that it opens up to wherever it was cut.

The first chunk is a `Header`, each one after it a `Turn`, and the last of a whole file an `End`.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Annotated, BinaryIO

import av
import msgspec
import numpy as np
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.frame import Frame, Matrix, require_video_size
from edge.service.pipeline import Setup
from edge.sources.settings import CameraSettings
from edge.steering.helm import Controls

SIGNATURE = b"skintrack recording\n"
VERSION = 1
_PREFIX = struct.Struct("<II")  # a chunk's length and CRC-32
_MAX_CHUNK = 1 << 27
_CODEC, _SHEET_WIDTH = "ffvhuff", 1024

Side = Annotated[int, Meta(ge=1)]


class Versioned(Struct):
    version: int


class Header(Versioned):
    release: str
    setup: Setup
    camera: CameraSettings  # for whoever studies the recording; replay does not need it


class Packed(Struct):
    """A frame, losslessly compressed."""

    width: Side
    height: Side
    matrix: Matrix
    full_range: bool
    tables: bytes  # the codec's extradata
    pixels: bytes


class Turn(Struct, tag="turn"):
    """What went into one step of the pipeline, and the sample that was published."""

    timestamp: float
    controls: Controls
    frame: Packed | None
    time: float  # the sample's, in Unix seconds
    sample: bytes  # as JSON


class End(Struct, tag="end"):
    reason: str


def chunk(content: Struct) -> bytes:
    body = msgspec.msgpack.encode(content)
    return _PREFIX.pack(len(body), zlib.crc32(body)) + body


def chunks(file: BinaryIO) -> Iterator[bytes]:
    """The bodies of the chunks from here to the first that is not whole. A power cut can also leave zeros."""
    while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
        length, checksum = _PREFIX.unpack(prefix)
        if not 0 < length <= _MAX_CHUNK or zlib.crc32(body := file.read(length)) != checksum:
            return
        yield body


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
