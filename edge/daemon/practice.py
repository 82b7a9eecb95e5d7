"""The practice game: steer to each target and hold it. It reads no clock."""

from msgspec import Struct

from edge.steering.calibration import length
from edge.steering.report import Report

RADIUS = 0.35  # of a target, where the joystick's travel is 1
HOLD_S = 0.7  # inside a target, to take it
QUICK_S = 3.0  # a target taken within this long scores in full
LIMIT_S = 15.0  # after which a target is missed
MAX_STEP_S = 0.25  # a stall is not the user's time


class Target(Struct, frozen=True):
    name: str
    x: float
    y: float
    radius: float = RADIUS


MIDDLE = Target("Back to the middle", 0, 0)
_OUTER = (
    Target("Steer left", -0.75, 0),
    Target("Steer right", 0.75, 0),
    Target("Steer forward", 0, 0.75),
    Target("Brake", 0, -0.75),
)
TARGETS = tuple(each for target in _OUTER for each in (target, MIDDLE))


class Score(Struct, frozen=True):
    points: int  # out of 100
    reached: int  # targets
    seconds: float  # for each of them, on average


class GameStatus(Struct, frozen=True):
    """It has a target while the game is on, and then a score."""

    target: Target | None
    number: int  # of that target, from 1
    held: float  # 0 to 1
    score: Score | None
    targets: int = len(TARGETS)


class Game:
    """One game. The loop steps it, and any thread may read `status`."""

    def __init__(self, now: float) -> None:
        self._times: list[float | None] = []  # taken for each target so far; None for one that was missed
        self._last, self._spent, self._inside = now, 0.0, 0.0
        self.status = GameStatus(TARGETS[0], 1, 0.0, None)

    def step(self, report: Report, seen: bool, now: float) -> None:
        """The stick is centred without a face and past the reach, but neither is the middle."""
        passed, self._last = min(now - self._last, MAX_STEP_S), now
        if not (target := self.status.target):
            return
        distance = length(complex(report.stick.x - target.x, report.stick.y - target.y))
        self._spent += passed
        self._inside = self._inside + passed if seen and not report.beyond and distance <= RADIUS else 0.0
        if (reached := self._inside >= HOLD_S) or self._spent >= LIMIT_S:
            self._times.append(self._spent if reached else None)
            if not reached and target is not MIDDLE:
                self._times.append(None)  # sitting still earns nothing
            self._spent = self._inside = 0.0
        if (done := len(self._times)) < len(TARGETS):
            self.status = GameStatus(TARGETS[done], done + 1, self._inside / HOLD_S, None)
        else:
            self.status = GameStatus(None, done, 0.0, self._score())

    def _score(self) -> Score:
        """Half of a target's points are for reaching it, and half for speed."""
        times = [time for time in self._times if time is not None]
        points = sum(100 - 50 * max(0.0, time - QUICK_S) / (LIMIT_S - QUICK_S) for time in times)
        return Score(round(points / len(TARGETS)), len(times), round(sum(times) / max(len(times), 1), 1))
