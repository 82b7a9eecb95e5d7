"""A scripted camera, and the daemon's loop with no clock to wait for."""

import itertools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from edge.daemon.loop import Loop
from edge.frame import Frame
from edge.settings.loader import Settings
from edge.sources.base import Capture, Source
from edge.sources.scene import Person, Scene
from edge.steering.calibration import Calibration
from edge.steering.feel import Feel
from edge.steering.profile import Profiles
from edge.steering.profile_file import save_profiles

SKINTRACK = str(Path(sys.executable).with_name("skintrack"))
CALIBRATION = Calibration.by_lean(80, 60, 40, left=0.5, right=0.5, up=0.4, down=0.4, tremor=0.01, view="drawn")
DIRECT = Feel(speed=1, turn_speed=1, curve=0, ramp=0)
LEANING = Profiles().changed(None, signal="lean")
MAX_MOVE = 5  # pixels that the head moves in a frame: an eighth of its width, which is brisk
_SCENE = Scene(160, 120, noise=0)


def store(path, calibration=CALIBRATION):
    """One leaning profile that answers the head directly."""
    save_profiles(Profiles.of(calibration).changed(None, feel=DIRECT) if calibration else LEANING, path)


def picture(x, y=60, seed=0):
    """A noisy RGB picture of a person whose face is 40 pixels wide. With `x` None there is only the room."""
    drawn = _SCENE.rgb() if x is None else _SCENE.rgb(Person(x, y, 40))
    return (drawn + np.random.default_rng(seed).integers(-2, 3, drawn.shape)).clip(0, 255).astype(np.uint8)


class DrawnCamera(Source):
    """Shows the person at `x` at 30 frames a second, and calls `script(self, count)` before each frame."""

    view, mirrored, sensor, rotation = "drawn", True, True, 0

    def __init__(self, script=lambda camera, count: None):
        self.x, self.script, self.closed = 80, script, False
        self._head, self._seeds = 80 + 60j, itertools.count()

    def draw(self, x, y=60):
        """The next frame, in which the head has moved towards (x, y). With `x` None there is nobody."""
        if x is None:
            self._head = 80 + 60j
            return Frame.from_rgb(picture(None, seed=next(self._seeds)))
        way = complex(x, y) - self._head
        self._head += way / max(abs(way) / MAX_MOVE, 1)
        return Frame.from_rgb(picture(self._head.real, self._head.imag, next(self._seeds)))

    def __iter__(self):
        for count in range(10**9):
            time.sleep(1 / 30)
            self.script(self, count)
            yield Capture(self.draw(self.x), time.monotonic())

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
    """The real loop on a calibrated `DrawnCamera`, stepped by hand. Its timestamps run ahead of the clock."""

    def __init__(self, folder, calibration=CALIBRATION, **tables):
        if not (folder / "calibration.json").exists():
            store(folder / "calibration.json", calibration)
        self.source, self.wires = DrawnCamera(), Wires()
        self.loop = Loop(Settings(**tables), self.source, folder)
        self.handle, self.now = self.loop.handle, time.monotonic() + 3600
        self.draw = self.source.draw

    def step(self, frame):
        self.now += 1 / 30
        self.loop.step(Capture(frame, self.now), self.wires)
        return self.wires.sent[-1][0]

    def show(self, x=80, y=60, seconds=1 / 30):
        return [self.step(self.draw(x, y)) for _ in range(round(30 * seconds))][-1]

    def arm(self):
        self.show(seconds=1.2)
        self.wires.down = True
        self.show(seconds=0.13)
        self.wires.down = False
        assert self.show(seconds=0.1).armed
        return self

    def change(self, change):
        """Make a change as the page would, from another thread, while the loop runs."""
        with ThreadPoolExecutor() as pool:
            changing = pool.submit(self.handle.change, change)
            while not changing.done():
                self.show()
            return changing.result()

    def follow_prompts(self):
        places = {"neutral": (84, 60), "left": (68, 60), "right": (100, 60), "up": (84, 48), "down": (84, 72)}
        while progress := self.handle.status().steering.progress:
            self.show(*places["neutral" if progress.returning else progress.step])


def skintrack(*arguments, **options):
    return subprocess.run([SKINTRACK, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
