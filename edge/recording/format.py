"""The recording's file: a signature, then checksummed chunks, so that it opens up to wherever it was cut.

The first chunk has the version, and that version's module says what the chunks hold.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
from msgspec import Struct

SIGNATURE = b"skintrack recording\n"
_PREFIX = struct.Struct("<II")  # a chunk's length and CRC-32
_MAX_CHUNK = 1 << 27  # bytes: several 4K frames, so a greater length is damage


class Versioned(Struct):
    """What the first chunk of every version has."""

    version: int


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
