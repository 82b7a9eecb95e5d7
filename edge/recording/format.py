"""The recording's file: a signature, then checksummed chunks, so that it opens up to wherever it was cut.

The first chunk has the version, and that version's module says what the chunks hold.
"""

import mmap
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
from msgspec import Struct

SIGNATURE = b"skintrack recording\n"
_PREFIX = struct.Struct("<II")  # a chunk's length and CRC-32
_TAGS = b"\xa4type\xa3end", b"\xa4type\xa4turn"  # near the beginning of each chunk after the first, in every version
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
        if not 0 < length <= _MAX_CHUNK or len(body := file.read(length)) < length or zlib.crc32(body) != checksum:
            return
        yield body


def is_cut(file: BinaryIO, start: int) -> bool:
    """Whether what begins at `start`, and is no whole chunk, is what a power cut leaves. Otherwise it is damage.

    A cut leaves the beginning of one chunk, and after it at most blocks that were never written.
    """
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        after_tag = start + _PREFIX.size + len(_TAGS[0])
        if any(content.find(tag, after_tag) >= 0 for tag in _TAGS):  # another chunk follows
            return False
        rest = content[start : start + _MAX_CHUNK]
    written = rest.rstrip(b"\x00\xff")
    if len(written) < _PREFIX.size:
        return True
    length, checksum = _PREFIX.unpack_from(written)
    body = written[_PREFIX.size :]
    return bool(len(body) < length and not (body and zlib.crc32(body) == checksum))
