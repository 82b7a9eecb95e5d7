"""Plays drawn scenes to a tracker, with no camera and no sleep."""

import math

from edge import Tracker
from edge.settings.tracking import TrackingSettings
from edge.sources.scene import Person, Scene

USER = Person(160, 115, 80, tone=0.4)
TONES = 0.0, 0.5, 1.0


class Story:
    def __init__(self, size=(320, 240), rate=30, **settings):
        self.scene, self.tracker = Scene(*size), Tracker(TrackingSettings(**settings))
        self.rate, self.time = rate, 0.0

    def show(self, frame):
        self.time += 1 / self.rate
        return self.tracker.update(frame, self.time)

    def step(self, *figures, **light):
        return self.show(self.scene.frame(*figures, **light))

    def play(self, frames, *figures, **light):
        return [self.step(*figures, **light) for _ in range(frames)]

    def lock(self, *figures, **light):
        sample = self.play(max(self.rate // 3, 10), *figures, **light)[-1]
        assert sample.valid, sample
        return sample


def miss(sample, person):
    """In face widths."""
    return math.dist((sample.face.x, sample.face.y), (person.x, person.y)) / person.width


def on(sample, person):
    return sample.valid and miss(sample, person) < 0.25
