"""Samples to send, and stand-ins for what the outputs are wired to."""

import contextlib
import os
import re
import struct
import time
import tty
from binascii import crc_hqx
from typing import NamedTuple

from edge.outputs.base import OutputUpdate
from edge.outputs.hub import Outputs
from edge.sample import VERSION, Face, Sample, Steer
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings, SerialSettings
from tests.support.mosquitto import wait_for

PINS = {
    "left": 5,
    "right": 6,
    "forward": 16,
    "back": 26,
    "valid": 22,
    "armed": 23,
    "heartbeat": 24,
    "led": 25,
    "buzzer": 27,
}


def sample(
    seq=0, x=0.0, y=0.0, *, valid=True, armed=True, boot="a", at=0.0, face=(320.0, 240.0), pose=(None, None), mode=None
):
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
        face=Face(*face, size=100.0, track=1, yaw=pose[0], pitch=pose[1]) if valid else None,
        blobs=(),
        armed=armed,
        steer=Steer(x, y),
        mode=mode or ("driving" if armed else "disarmed"),
    )


def update(*arguments, fresh=True, led="driving", **fields):
    return OutputUpdate(sample(*arguments, **fields), fresh, led, time.monotonic())


def open_outputs(mqtt=None, gpio=None, pwm=None, serial=None, **options):
    return Outputs(
        mqtt or MqttSettings(), gpio or GpioSettings(), pwm or PwmSettings(), serial or SerialSettings(), **options
    )


def feed(outputs, condition, x):
    """Keep sending this position until the condition holds."""
    wait_for(lambda: outputs.send(sample(0, x), fresh=True, led="driving") or condition())


def drive(outputs, driving, x=1, then=None):
    """Go through neutral to `x`, again if a busy machine lets the lease lapse between the two."""

    def attempt():
        for each in (0, x) if then is None else (0, then, x):
            outputs.send(sample(0, each), fresh=True, led="driving")
            time.sleep(0.02)
        return driving()

    wait_for(attempt)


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
        """The drive frames."""
        return [SerialFrame(*fields) for _version, *fields in self._decoded(b"\xa5\x5a\x01", "<BBHhhhh")]

    def faces(self):
        """The face frames: mode, flags, x, y, size, yaw and pitch."""
        return self._decoded(b"\xa5\x5b", "<BBhhhhh")

    def clog(self):
        """Fill it, as some seconds of frames do when nobody reads."""
        os.set_blocking(self._near, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(self._near, bytes(16))

    def _decoded(self, start, layout):
        with contextlib.suppress(BlockingIOError):
            while True:
                self._received += os.read(self.far, 4096)
        frames = (
            self._received[found.start() : found.start() + 16]
            for found in re.finditer(re.escape(start), self._received)
        )
        good = [frame for frame in frames if frame[14:] == crc_hqx(frame[2:14], 0xFFFF).to_bytes(2, "little")]
        return [struct.unpack(layout, frame[2:14]) for frame in good]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self.far)
        os.close(self._near)
