"""A looping story in the drawn scene, for trying skintrack without a camera."""

import itertools
import math
import time
from collections.abc import Iterator

import numpy as np

from edge.frame import Frame
from edge.sources.base import Capture, Source
from edge.sources.scene import Hand, Person, Scene

RATE = 30
LENGTH_S = 40.0  # seconds
USER = Person(320, 225, width=150, tone=0.4)
VISITOR = Person(0, 150, width=95, tone=0.85, shirt=(84, 120, 84))

# Each script is a list of (second, value); between them the value moves evenly.
_RIGHT = ((4, 0), (5, -1), (6.5, -1), (8, 1), (9.5, 1), (10.5, 0))
_DOWN = ((11, 0), (12, -1), (13.5, -1), (15, 1), (16, 1), (17, 0))
_VISITOR_X = ((18, 800), (20, 520), (23, 500), (25, 800))
_HAND_Y = ((27, 700), (28, 225), (29.5, 225), (30.5, 700))
_LIGHT = ((33, 1), (33.3, 0.55), (36, 0.55), (36.3, 1))


class DemoSource(Source):
    """The user steers each way, a visitor passes, a hand covers the face and the light dims."""

    view = "demo"
    mirrored = True

    def __init__(self) -> None:
        self._scene = Scene()
        self._lean = 0j
        #: While this is set the story waits, and the user leans this way: (right, down), each from -1 to 1.
        self.cue: tuple[float, float] | None = None

    def __iter__(self) -> Iterator[Capture]:
        told = itertools.count()
        due = -math.inf
        while True:
            frame = self.picture(0 if self.cue else next(told) / RATE % LENGTH_S)
            due = max(due + 1 / RATE, time.monotonic())
            time.sleep(max(0, due - time.monotonic()))
            yield Capture(frame, due)

    def picture(self, second: float) -> Frame:
        """The next frame, at this second of the story."""

        def now(script: tuple[tuple[float, float], ...]) -> float:
            seconds, values = zip(*script, strict=True)
            return float(np.interp(second, seconds, values))

        self._lean += 0.25 * (complex(*self.cue or (now(_RIGHT), now(_DOWN))) - self._lean)
        right, down = round(self._lean.real, 2), round(self._lean.imag, 2)
        figures: list[Person | Hand] = [
            USER._replace(x=USER.x + 40 * right, y=USER.y + 24 * down, tilt=6 * right, turn=18 * right, nod=12 * down)
        ]
        if now(_VISITOR_X) < 800:
            figures.insert(0, VISITOR._replace(x=now(_VISITOR_X), turn=-15))
        if now(_HAND_Y) < 700:
            figures.append(Hand(USER.x, now(_HAND_Y), 1.5 * USER.width, USER.tone))
        return self._scene.frame(*figures, light=now(_LIGHT))

    def close(self) -> None:
        """Nothing is held."""
