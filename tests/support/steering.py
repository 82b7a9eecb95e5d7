"""A simulated user in front of the steering, in simulated time."""

import cmath
import math
import random

from edge.sample import NEUTRAL, Face, Sample
from edge.settings.steering import SteeringSettings
from edge.steering.calibration import Calibration
from edge.steering.feel import Feel
from edge.steering.profile import ActiveProfile
from edge.steering.session import SteeringInputs, SteeringSession

LEAN = Calibration.by_lean(320, 240, 100, left=0.5, right=0.4, up=0.2, down=0.25, tremor=0.01, view="test")
DIRECT = Feel(speed=1, turn_speed=1, curve=0, ramp=0)
REACHES = {"neutral": 0, "left": -1, "right": 1, "up": 1j, "down": -1j}


def turning(reach, tremor=0.0):
    return Calibration.by_turn(4, -6, reach, reach, reach, reach, tremor=tremor)


TURN = turning(15, 0.3)


def still(steers):
    return all(steer == NEUTRAL for steer in steers)


def sample_of(face, time, reason="no face"):
    return Sample(1, "boot", 0, time, 640, 480, "locked", bool(face), None if face else reason, face, ())


class Rider:
    """`head` is in reaches of `body`: to the user's right, plus 1j times up. None is no face.

    `noise` is the tracker's and `tremor` the size of a 5 Hz shake, both in the signal's unit.
    """

    def __init__(
        self, body=TURN, *, calibrated=True, feel=DIRECT, mirrored=False, noise=0, tremor=0, rate=30, seed=0, **settings
    ):
        profile = ActiveProfile(signal=body.signal, feel=feel, calibration=body if calibrated else None)
        self.session = SteeringSession(SteeringSettings(**settings), "test", mirrored, profile)
        self.body, self.mirrored, self.noise, self.tremor, self.rate = body, mirrored, noise, tremor, rate
        self.brake = 1j if settings.get("forward") == "down" else -1j
        self.now, self.track, self.size, self.shift, self.tilt, self.head = 1000.0, 1, 100, 0j, 0.0, 0j
        self.random = random.Random(seed)
        self.mode, self.stops = "disarmed", []

    @property
    def report(self):
        return self.session.report()

    def frame(self, head=0, reason="no face", **controls):
        self.now += 1 / self.rate
        sample = sample_of(None if head is None else self._face(complex(head)), self.now, reason)
        self.session.update(sample, SteeringInputs(**controls))
        assert sample.armed == (sample.mode == "driving")
        self.mode, self.head = sample.mode, self.head if head is None else head
        self.stops += filter(None, [self.session.stop])
        return sample.steer

    def hold(self, head=0, seconds=1.0, **controls):
        """Every steer of that time."""
        return [self.frame(head, **controls) for _ in range(round(seconds * self.rate))]

    def move(self, head, seconds=0.3):
        """Go there smoothly."""
        start, count = self.head, max(1, round(seconds * self.rate))
        shares = [(1 - math.cos(math.pi * step / count)) / 2 for step in range(1, count + 1)]
        return [self.frame(start + share * (head - start)) for share in shares]

    def tap(self, head=0):
        self.hold(head, 0.2, button=True)
        self.hold(head, 0.15)

    def arm(self):
        self.hold(0, 1.2)
        self.tap()
        assert self.mode == "driving"
        return self

    def double_dip(self, depth=0.8, hold=0.6, stroke=0.25, aside=0.0):
        """From where the head rests, and 2.8 s long unless it is varied."""
        rest, steers = self.head, []
        for pause in (0.1, 0.5):
            dipped = rest + depth * self.brake + aside
            steers += self.move(dipped, stroke) + self.hold(dipped, hold) + self.move(rest, stroke)
            steers += self.hold(rest, pause)
        return steers

    def sweep(self):
        rest = self.head
        dipped = rest + 0.8 * self.brake
        steers = self.move(dipped, 0.35) + self.move(dipped - 0.7, 0.4) + self.move(dipped + 0.7, 0.7)
        return steers + self.move(dipped, 0.4) + self.move(rest, 0.35) + self.hold(rest, 0.7)

    def follow_prompts(self, reaches=REACHES):
        """Do as the calibration under way asks, moving smoothly, and give its outcome."""
        while progress := self.report.progress:
            goal = reaches["neutral" if progress.returning else progress.step]
            self.frame(self.head + 0.2 * (goal - self.head))
        return self.report.outcome

    def _face(self, head):
        c = self.body
        offset = complex(
            head.real * (c.right if head.real > 0 else c.left), head.imag * (c.up if head.imag > 0 else c.down)
        )
        offset += complex(self.random.gauss(0, self.noise), self.random.gauss(0, self.noise))
        offset += cmath.rect(self.tremor * math.sin(2 * math.pi * 5.3 * self.now), 1)
        across, rise = offset.real if self.mirrored else -offset.real, offset.imag
        x, y = 320 + 100 * self.shift.real, 240 - 100 * self.shift.imag
        if c.signal == "lean":
            return Face(x + 100 * across, y - 100 * rise, self.size, self.track, self.tilt, 0, 0)
        return Face(x, y, self.size, self.track, self.tilt, c.yaw + across, c.pitch + rise)
