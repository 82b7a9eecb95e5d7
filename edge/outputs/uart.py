"""The serial frame, and the port that sends it. docs/outputs.md gives the layout."""

import errno
import os
import struct
from binascii import crc_hqx
from contextlib import ExitStack

import serial

from edge.errors import UnavailableError
from edge.outputs.base import OutputUpdate, centroid_of, limited, steer_of
from edge.outputs.worker import Device
from edge.settings.outputs import SerialSettings

SYNC = b"\xa5\x5a"
VERSION = 1
VALID = 1  # bits of the flags byte
ARMED = 2
FRESH = 4
FULL_SCALE = 1000  # what 1.0 is sent as
_BODY = struct.Struct("<BBHhhhh")
FRAME_BYTES = len(SYNC) + _BODY.size + 2


def pack(seq: int, flags: int = 0, values: tuple[float, ...] = (0, 0, 0, 0)) -> bytes:
    """A frame of steer x and y and face x and y. With no flags it says stop."""
    body = _BODY.pack(VERSION, flags, seq & 0xFFFF, *(round(limited(value) * FULL_SCALE) for value in values))
    return SYNC + body + crc_hqx(body, 0xFFFF).to_bytes(2, "little")


class Uart(Device):
    """Safe state: one frame that says stop, then silence."""

    def __init__(self, settings: SerialSettings) -> None:
        self._seq = 0
        try:
            self._port = serial.Serial(settings.port, settings.baud, exclusive=True)
        except (OSError, ValueError) as error:
            raise UnavailableError(f"cannot use the serial port {settings.port}: {_cause(error)}") from error

    def write(self, update: OutputUpdate) -> None:
        sample, steer = update.sample, steer_of(update.sample)
        self._seq = sample.seq
        flags = (VALID if sample.valid else 0) | (ARMED if sample.armed else 0) | (FRESH if update.fresh else 0)
        self._send(pack(sample.seq, flags, (steer.x, steer.y, *centroid_of(sample))))

    def rest(self) -> None:
        self._send(pack(self._seq))

    def _send(self, frame: bytes) -> None:
        try:
            if self._port.out_waiting <= 2 * FRAME_BYTES and os.write(self._port.fileno(), frame) == len(frame):
                return
        except BlockingIOError:
            pass
        self._port.reset_output_buffer()  # or old positions would arrive when the line clears
        raise UnavailableError("the port is not taking frames as fast as they come")

    def close(self) -> None:
        with ExitStack() as finish:
            finish.callback(self._port.close)
            self.rest()


def _cause(error: OSError | ValueError) -> str:
    if isinstance(error, ValueError):
        return "it cannot run at that baud rate"
    if error.errno == errno.EWOULDBLOCK:
        return "another program is using it"
    return os.strerror(error.errno) if error.errno else "it is not a serial port"
