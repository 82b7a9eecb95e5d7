"""The two serial frames. docs/outputs.md gives their layout, and examples/serial_reader reads them."""

import struct
from binascii import crc_hqx

from edge.outputs.values import centroid_of, limited, pose_of
from edge.sample import Sample, Steer

FRAME_BYTES = 16
DRIVE_SYNC = b"\xa5\x5a"
FACE_SYNC = b"\xa5\x5b"  # another sync rather than another version, so that a reader of drive frames never sees it
VERSION = 1
VALID = 1  # bits of the flags bytes
ARMED = 2
FRESH = 4
HAS_POSE = 8
FULL_SCALE = 1000  # what 1.0 is sent as
HALF_TURN = 18_000  # what 180 degrees is sent as
_MODES = {"disarmed": 0, "paused": 1, "driving": 2}
_DRIVE = struct.Struct("<BBHhhhh")
_FACE = struct.Struct("<BBhhhhh")


def drive_frame(sample: Sample, steer: Steer, fresh: bool) -> bytes:
    flags = (VALID if sample.valid else 0) | (ARMED if sample.armed else 0) | (FRESH if fresh else 0)
    values = _scaled(FULL_SCALE, steer.x, steer.y, *centroid_of(sample))
    return _framed(DRIVE_SYNC, _DRIVE.pack(VERSION, flags, sample.seq & 0xFFFF, *values))


def stop_frame(seq: int) -> bytes:
    return _framed(DRIVE_SYNC, _DRIVE.pack(VERSION, 0, seq & 0xFFFF, 0, 0, 0, 0))


def face_frame(sample: Sample) -> bytes:
    face, pose = sample.face if sample.valid else None, pose_of(sample)
    flags = (VALID if face else 0) | (HAS_POSE if pose else 0)
    place = _scaled(FULL_SCALE, *centroid_of(sample), face.size / sample.width if face else 0)
    angles = _scaled(HALF_TURN, *(degrees / 180 for degrees in pose or (0, 0)))
    return _framed(FACE_SYNC, _FACE.pack(_MODES[sample.mode], flags, *place, *angles))


def _scaled(scale: int, *values: float) -> list[int]:
    return [round(limited(value) * scale) for value in values]


def _framed(sync: bytes, body: bytes) -> bytes:
    return sync + body + crc_hqx(body, 0xFFFF).to_bytes(2, "little")
