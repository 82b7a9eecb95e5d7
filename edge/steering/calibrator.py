"""Measures a user: neutral and tremor, then the reach each way. Each step ends when the head holds still."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge.sample import Face
from edge.steering.calibration import SCALES, Calibration, Signal, describe, length
from edge.steering.filter import TremorFilter
from edge.steering.report import STEPS, CalibrationStep, Outcome, Progress

# In seconds:
READ_S = 1.0  # to take in a prompt, before anything is measured
REST_S = 2.0  # of measuring neutral
HOLD_S = 2.0  # still at the end of a reach before the user is called back: longer than a hesitation
MIN_HOLD_S = 0.8  # still at a place for it to count, if the head goes no further and comes back unasked
DOUBTFUL_HOLD_S = 4.0  # in place of both, at a place that falls far short of the last calibration's reach
STEP_TIMEOUT_S = 20.0  # for any one step
MAX_LOSS_S = 3.0  # without the face
SMOOTHING_S = 0.3  # of the position that is watched for stillness

DOUBTFUL_SHARE = 0.5  # of the last calibration's reach
REACH_OVER_TREMOR = 4  # so that the dead zone leaves most of the reach to steer with

_DIRECTIONS: dict[CalibrationStep, tuple[int, int, str]] = {
    "left": (-1, 0, "to your left"),
    "right": (1, 0, "to your right"),
    "up": (0, 1, "up"),
    "down": (0, -1, "down"),
}


class Calibrator:
    """One attempt. Feed it every frame until it gives an outcome; if that is accepted, `result` is set.

    Parameters:
        signal: what to measure. A face with no pose, as when a blob is followed, can only lean.
        last: the calibration in use, if any.
        neutral_only: keep the reaches of `last`, and end after the first step.
    """

    def __init__(
        self, signal: Signal, view: str, mirrored: bool, last: Calibration | None, neutral_only: bool, now: float
    ) -> None:
        self._view, self._mirrored, self._last = view, mirrored, last
        self._kept = last if neutral_only else None
        self._signal = self._kept.signal if self._kept else signal
        self._step: CalibrationStep = "neutral"
        self._returning = False
        self._began = self._seen = now
        self._track: int | None = None
        self._filter = TremorFilter(SMOOTHING_S)
        self._held: list[Face] = []
        self._held_since, self._held_share, self._anchor = now, 0.0, 0.0
        self._draft = Calibration.by_turn(0, 0, 1, 1, 1, 1)  # holds neutral; the reaches come at the end
        self._tremor = self._reach = 0.0
        self._reaches: dict[str, float] = {}
        self.result: Calibration | None = None

    @property
    def progress(self) -> Progress:
        if self._step == "neutral":
            prompt = "Sit as you will when driving, look ahead and hold still."
        elif self._returning:
            prompt = "Come back to the middle."
        else:
            verb = "Move" if self._signal == "lean" else "Turn" if self._step in ("left", "right") else "Tip"
            prompt = f"{verb} your head {_DIRECTIONS[self._step][2]}, as far as is comfortable, and hold it there."
        held = 1.0 if self._returning else self._held_share
        return Progress(self._step, self._returning, held, prompt, 1 if self._kept else len(STEPS))

    def update(self, face: Face | None, now: float) -> Outcome | None:
        if now - self._began > STEP_TIMEOUT_S:
            return Outcome(False, self._timeout_message())
        if face is None:
            self._restart_hold(now)
            waiting = self._track is None  # whoever gave the command may still be on their way to the seat
            if waiting or now - self._seen <= MAX_LOSS_S:
                return None
            return Outcome(False, "The face was lost. Keep it in view and try again.")
        if self._track not in (None, face.track):
            return Outcome(False, "Another face was taken for the user's. Try again with only the user in view.")
        self._track, self._seen = face.track, now
        return self._measure_rest(face, now) if self._step == "neutral" else self._measure_reach(face, now)

    def _measure_rest(self, face: Face, now: float) -> Outcome | None:
        self._held_share = min(1.0, self._hold(face, now) / REST_S)
        if self._held_share < 1:
            return None
        if self._signal == "turn" and any(each.yaw is None for each in self._held):
            if self._kept:
                return Outcome(False, "This calibration needs the head's turn, which a blob lacks. Calibrate again.")
            self._signal = "lean"
        neutral = {
            name: round(_median(getattr(each, name) or 0.0 for each in self._held), 4)
            for name in ("x", "y", "size", "yaw", "pitch")
        }
        self._draft = replace(self._kept or self._draft, signal=self._signal, view=self._view, **neutral)
        distances = sorted(length(self._offset(each)) for each in self._held)
        self._tremor, scale = distances[len(distances) * 95 // 100], SCALES[self._signal]
        if self._tremor > (max(scale.min_reach, 2 * self._kept.tremor) if self._kept else scale.max_tremor):
            moved = f"The head moved {self._tremor:.2f} {scale.unit} while it should have been still."
            return Outcome(False, f"{moved} Support it and try again.")
        if self._kept:
            self.result = self._draft
            return Outcome(True, "Neutral is set. The reaches are as before.")
        self._begin("left", now)
        return None

    def _measure_reach(self, face: Face, now: float) -> Outcome | None:
        """The reach is the farthest place where the head holds still before it comes back."""
        point = self._filter.update(self._offset(face), now)
        travel, scale = self._travel(point), SCALES[self._signal]
        least = max(scale.min_reach, 2 * self._tremor)
        if self._reach and length(point) <= max(least, self._reach / 4) and travel < self._reach / 2:
            return self._end_reach(now)
        if travel < least or abs(travel - self._anchor) > max(scale.still, self._tremor, travel / 10):
            self._anchor = travel
            self._restart_hold(now)
            return None
        held = self._hold(face, now)
        last = getattr(self._last, self._step) if self._last and self._last.signal == self._signal else 0.0
        enough, complete = (DOUBTFUL_HOLD_S,) * 2 if travel < DOUBTFUL_SHARE * last else (MIN_HOLD_S, HOLD_S)
        self._held_share = min(1.0, held / complete)
        if held >= enough and travel > self._reach - scale.still:
            recent = self._held[-60:]  # a bound on the work in each frame
            self._reach = max(self._reach, _median(self._travel(self._offset(each)) for each in recent))
        if held >= complete and not self._returning:
            self._returning, self._began = True, now - READ_S
        return None

    def _end_reach(self, now: float) -> Outcome | None:
        unit = SCALES[self._signal].unit
        if self._reach < REACH_OVER_TREMOR * self._tremor:
            return Outcome(
                False,
                f"The reach {_DIRECTIONS[self._step][2]} ({self._reach:.2f} {unit}) is too close to the tremor "
                f"({self._tremor:.2f}): it must be {REACH_OVER_TREMOR} times as large. "
                "Move further, or support the head.",
            )
        self._reaches[self._step] = round(self._reach, 4)
        if self._step != STEPS[-1]:
            self._begin(STEPS[STEPS.index(self._step) + 1], now)
            return None
        self.result = replace(self._draft, tremor=round(self._tremor, 4), **self._reaches)
        return Outcome(True, f"Calibrated. {describe(self.result)}")

    def _begin(self, step: CalibrationStep, now: float) -> None:
        self._step, self._returning, self._began, self._anchor, self._reach = step, False, now, 0.0, 0.0
        self._restart_hold(now)

    def _hold(self, face: Face, now: float) -> float:
        """Count this face towards the hold, and give the hold's length."""
        if now - self._began < READ_S:
            self._restart_hold(now)
        else:
            self._held.append(face)
        return now - self._held_since

    def _restart_hold(self, now: float) -> None:
        self._held, self._held_since, self._held_share = [], now, 0.0

    def _timeout_message(self) -> str:
        if self._step == "neutral":
            return "No face stayed in view. Aim the camera at the user and try again."
        if self._reach:
            return "The head did not come back to where it began. Try again, with a smaller movement."
        return (
            f"No steady movement {_DIRECTIONS[self._step][2]} was seen that stood out from the tremor "
            f"({self._tremor:.2f} {SCALES[self._signal].unit}). Move further, or steer by "
            f"{'leaning' if self._signal == 'turn' else 'turning'}."
        )

    def _offset(self, face: Face) -> complex:
        return self._draft.offset(face, self._mirrored) or 0j

    def _travel(self, point: complex) -> float:
        right, up, _ = _DIRECTIONS[self._step]
        return right * point.real + up * point.imag


def _median(values: Iterable[float]) -> float:
    """`statistics` would keep `decimal` and `fractions` in the daemon's memory."""
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
