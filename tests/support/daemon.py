"""A scripted camera, and the daemon's loop with no clock to wait for."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from edge.config import Settings
from edge.frame import Frame
from edge.service.loop import Loop
from edge.sources.base import Capture, Source
from edge.steering.profile import Profile, save_profile
from edge.tracking.settings import TrackingSettings

SKINTRACK = str(Path(sys.executable).with_name("skintrack"))
PATCH_PROFILE = Profile("patch", x=80, y=60, size=40, tremor=0.01, left=0.5, right=0.5, up=0.4, down=0.4)
FOLLOW_BLOB = TrackingSettings(follow="blob")


def patch(x, y=60, seed=0, size=(160, 120)):
    """A noisy RGB picture of an oval of skin, 40 pixels wide, on blue. With `x` None there is only the blue."""
    rows, columns = np.ogrid[: size[1], : size[0]]
    inside = np.hypot((columns - (-999 if x is None else x - 0.5)) / 20, (rows - y + 0.5) / 26) < 1
    picture = np.where(inside[..., None], (200, 140, 110), (50, 80, 150))
    return (picture + np.random.default_rng(seed).integers(-3, 4, picture.shape)).astype(np.uint8)


class PatchCamera(Source):
    """Shows the patch at `x` at 30 frames a second, and calls `script(self, count)` before each frame."""

    view, mirrored, sensor = "patch", True, True

    def __init__(self, script=lambda camera, count: None):
        self.x, self.script, self.closed = 80, script, False

    def __iter__(self):
        for count in range(10**9):
            time.sleep(1 / 30)
            self.script(self, count)
            yield Capture(Frame.from_rgb(patch(self.x, seed=count)), time.monotonic())

    def close(self):
        self.closed = True


class Wires:
    """Stands where the outputs do, and keeps what it is sent."""

    def __init__(self):
        self.down, self.veto, self.sent = False, None, []

    def send(self, sample, *, fresh, led):
        self.sent.append((sample, fresh, led))

    def button(self):
        return self.down

    def disarm_request(self):
        return self.veto

    def health(self):
        return {"wires": None}


class Bench:
    """The real loop on a calibrated `PatchCamera`, turned by hand. Its timestamps run ahead of the clock."""

    def __init__(self, folder, profile=PATCH_PROFILE, draw=None, **tables):
        if profile:
            save_profile(profile, folder / "calibration.json")
        self.source, self.wires = PatchCamera(), Wires()
        self.loop = Loop(Settings(**{"tracking": FOLLOW_BLOB} | tables), self.source, folder)
        self.panel, self.now = self.loop.panel, time.monotonic() + 3600
        self.draw = draw or (lambda x, y: Frame.from_rgb(patch(x, y, len(self.wires.sent))))

    def turn(self, frame):
        self.now += 1 / 30
        self.loop.turn(Capture(frame, self.now), self.wires)
        return self.wires.sent[-1][0]

    def show(self, x=80, y=60, seconds=1 / 30):
        return [self.turn(self.draw(x, y)) for _ in range(round(30 * seconds))][-1]

    def arm(self):
        self.show(seconds=1.2)
        self.wires.down = True
        self.show(seconds=0.1)
        self.wires.down = False
        assert self.show().armed
        return self

    def follow_prompts(self):
        places = {"neutral": (84, 60), "left": (68, 60), "right": (100, 60), "up": (84, 48), "down": (84, 72)}
        while progress := self.panel.status().steering.progress:
            self.show(*places["neutral" if progress.returning else progress.step])


def skintrack(*arguments, **options):
    return subprocess.run([SKINTRACK, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
