"""Samples to send, and stand-ins for what the outputs are wired to."""

import contextlib
import os
import struct
import time
import tty
from binascii import crc_hqx
from typing import NamedTuple

from edge.outputs.base import OutputUpdate
from edge.outputs.hub import Outputs
from edge.sample import VERSION, Face, Sample, Steer
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings, SerialSettings

PINS = {"left": 5, "right": 6, "forward": 16, "back": 26, "valid": 22, "armed": 23, "heartbeat": 24, "led": 25}


def sample(seq=0, x=0.0, y=0.0, *, valid=True, armed=True, boot="a", at=0.0, face=(320.0, 240.0)):
    return Sample(
        version=VERSION,
        boot=boot,
        seq=seq,
        time=at,
        width=640,
        height=480,
        state="locked" if valid else "lost",
        valid=valid,
        reason=None if valid else "no face",
        face=Face(*face, size=100.0, track=1) if valid else None,
        blobs=(),
        armed=armed,
        steer=Steer(x, y),
    )


def update(*arguments, fresh=True, led="armed", **fields):
    return OutputUpdate(sample(*arguments, **fields), fresh, led, time.monotonic())


def open_outputs(mqtt=None, gpio=None, pwm=None, serial=None, **options):
    return Outputs(
        mqtt or MqttSettings(), gpio or GpioSettings(), pwm or PwmSettings(), serial or SerialSettings(), **options
    )


def pulse(chip, channel=0):
    """Only the first line counts: a plain file, unlike sysfs, keeps the end of a longer value."""
    return int((chip / f"pwm{channel}" / "duty_cycle").read_text().split()[0])


class SerialFrame(NamedTuple):
    flags: int
    seq: int
    x: int
    y: int
    face_x: int
    face_y: int


class Cable:
    """A pseudo-terminal. An output opens `port`, and `frames` decodes the far end by the layout in the docs."""

    def __init__(self):
        self.far, self._near = os.openpty()
        tty.setraw(self._near)
        os.set_blocking(self.far, False)
        self.port = os.ttyname(self._near)
        self._received = b""

    def frames(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                self._received += os.read(self.far, 4096)
        found = []
        for start in range(0, len(self._received) - 15, 16):
            sync, version, *fields, crc = struct.unpack_from("<2sBBHhhhhH", self._received, start)
            assert (sync, version, crc) == (b"\xa5\x5a", 1, crc_hqx(self._received[start + 2 : start + 14], 0xFFFF))
            found.append(SerialFrame(*fields))
        return found

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self.far)
        os.close(self._near)
