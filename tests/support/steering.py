"""A simulated user in front of a `Steering`, in simulated time."""

import random

from edge.sample import Face
from edge.settings.steering import SteeringSettings
from edge.steering.profile import Profile
from edge.steering.steering import Steering, SteeringInputs

PROFILE = Profile("test", x=320, y=240, size=100, tremor=0.01, left=0.5, right=0.4, up=0.2, down=0.25)
REACHES = {"neutral": 0, "left": -0.5, "right": 0.4, "up": 0.2j, "down": -0.25j}


class Rider:
    """`head` is in face widths, to the user's right plus 1j times up; None is no face."""

    def __init__(self, profile=PROFILE, mirrored=False, tremor=0.0, rate=30, fault=None, **settings):
        self.steering = Steering(SteeringSettings(**settings), "test", mirrored, profile, fault)
        self.mirrored, self.tremor, self.rate = mirrored, tremor, rate
        self.now, self.track, self.size = 1000.0, 1, 100
        self.random = random.Random(0)
        self.stops = []

    def frame(self, head=0, **controls):
        self.now += 1 / self.rate
        face = None
        if head is not None:
            head += complex(self.random.gauss(0, self.tremor), self.random.gauss(0, self.tremor))
            face = Face(
                320 + (100 if self.mirrored else -100) * head.real, 240 - 100 * head.imag, self.size, self.track
            )
        steer = self.steering.update(face, None if face else "no face", self.now, SteeringInputs(**controls))
        self.stops += filter(None, [self.steering.stop])
        return steer

    def hold(self, head=0, seconds=1.0, **controls):
        """Every steer of that time."""
        return [self.frame(head, **controls) for _ in range(round(seconds * self.rate))]

    def tap(self, head=0):
        self.hold(head, 0.2, button=True)
        self.frame(head)

    def arm(self):
        self.hold(0, 1.2)
        self.tap()
        assert self.steering.armed
        return self

    def follow_prompts(self, reaches=REACHES):
        """Do as the calibration under way asks, moving smoothly, and give its outcome."""
        head = 0j
        while progress := self.steering.report().progress:
            head += 0.2 * ((0 if progress.returning else reaches[progress.step]) - head)
            self.frame(head)
        return self.steering.report().outcome
