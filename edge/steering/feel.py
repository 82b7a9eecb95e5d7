"""How the chair answers the head: top speeds, the response curve and the acceleration ramp."""

from typing import Annotated

from msgspec import Meta

from edge.sample import NEUTRAL, Steer
from edge.settings.base import Table

REVERSE_SHARE = 0.5  # of the top speed, since the user cannot see behind
TURN_RAMP_SHARE = 0.5  # of the ramp's time: a turn that comes late is overdone
EASING = 0.5  # the last share of the way to a goal, over which the ramp slows...
MIN_PACE = 0.1  # ...down to this share of its pace
SLACK = 1.3  # times the speed asked for: slowing is immediate down to this, and so a stop is immediate
MIN_OUTPUT = 0.0001  # the published resolution


class Feel(Table, frozen=True):
    """A profile's feel. The defaults suit a first drive indoors."""

    speed: Annotated[float, Meta(ge=0.1, le=1, description="Top speed, as a share of the chair's.")] = 0.5
    turn_speed: Annotated[float, Meta(ge=0.1, le=1, description="Top turning speed, likewise.")] = 0.4
    curve: Annotated[
        float, Meta(ge=0, le=1, description="0 answers evenly. 1 gives the finest control near neutral.")
    ] = 0.3
    ramp: Annotated[float, Meta(ge=0, le=5, description="Seconds to gather speed. A stop is never ramped.")] = 1.0


class Throttle:
    """Turns deflections from -1 to 1 into `steer`."""

    def __init__(self, feel: Feel) -> None:
        self._feel = feel
        self._x = self._y = 0.0

    def update(self, turn: float, drive: float, elapsed: float) -> Steer:
        if not (turn or drive):
            return self.stop()
        feel = self._feel
        share = elapsed / feel.ramp if feel.ramp else 1.0
        self._x = self._axis(self._x, turn, feel.turn_speed, share / TURN_RAMP_SHARE, 1.0)
        speed = feel.speed * REVERSE_SHARE if drive < 0 else feel.speed
        self._y = self._axis(self._y, drive, speed, share, SLACK)
        return Steer(self._x, self._y)

    def stop(self) -> Steer:
        self._x = self._y = 0.0
        return NEUTRAL

    def _axis(self, last: float, deflection: float, top: float, share: float, slack: float) -> float:
        """The next value of one axis, which may grow by `share` of its goal, and falls at once to `slack` times that.

        So a small push accelerates gently, and does not tip the head by more than the push itself. Small changes are
        eased, or a head that the chair rocks would rock the chair in turn.
        """
        if not deflection:
            return 0.0
        size, curve = abs(deflection), self._feel.curve
        value = goal = top * size * (1 - curve + curve * size)
        if share < 1:
            start = min(abs(last), slack * goal) if last * deflection > 0 else 0.0
            step = share * min(goal, abs(goal - start) / EASING + MIN_PACE * goal)
            value = min(goal, start + step) if start < goal else max(goal, start - step)
        value = min(top, max(MIN_OUTPUT, int(value * 10_000 + 0.5) / 10_000))
        return value if deflection > 0 else -value
