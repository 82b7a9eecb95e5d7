"""Measures a user: neutral and tremor, then the reach each way. Each step ends when the head holds still."""

import math
from statistics import median

from edge.sample import Face
from edge.steering.filter import TremorFilter
from edge.steering.joystick import lean
from edge.steering.profile import Profile
from edge.steering.report import STEPS, CalibrationStep, Outcome, Progress

# In seconds:
READ_S = 1.0  # to take in a prompt, before anything is measured
REST_S = 2.0  # of measuring neutral
HOLD_S = 1.0  # still at the end of a reach
STEP_TIMEOUT_S = 20.0  # for any one step
MAX_LOSS_S = 3.0  # without the face
SMOOTHING_S = 0.3  # of the position that is watched for stillness

# In face widths:
MIN_REACH = 0.06  # less is a change of posture
MAX_TREMOR = 0.15  # more is a head that was moving
STILL = 0.02
REACH_OVER_TREMOR = 4

_DIRECTIONS: dict[CalibrationStep, tuple[int, int, str]] = {
    "left": (-1, 0, "to your left"),
    "right": (1, 0, "to your right"),
    "up": (0, 1, "up"),
    "down": (0, -1, "down"),
}


class Calibration:
    """One attempt. Feed it every frame until it gives an outcome; if that is accepted, `profile` is set."""

    def __init__(self, view: str, mirrored: bool, now: float) -> None:
        self._view, self._mirrored = view, mirrored
        self._step: CalibrationStep = "neutral"
        self._returning = False
        self._began = self._seen = now
        self._track: int | None = None
        self._filter = TremorFilter(SMOOTHING_S)
        self._held: list[Face] = []
        self._held_since, self._held_share, self._anchor = now, 0.0, 0.0
        self._neutral, self._size, self._tremor = 0j, 1.0, 0.0
        self._reaches: list[float] = []
        self.profile: Profile | None = None

    @property
    def progress(self) -> Progress:
        if self._step == "neutral":
            prompt = "Sit as you will when driving, look ahead and hold still."
        elif self._returning:
            prompt = "Come back to the middle."
        else:
            prompt = f"Move your head {_DIRECTIONS[self._step][2]}, as far as is comfortable, and hold it there."
        return Progress(self._step, self._returning, self._held_share, prompt)

    def update(self, face: Face | None, now: float) -> Outcome | None:
        if now - self._began > STEP_TIMEOUT_S:
            return Outcome(False, self._timeout_message())
        if face is None:
            self._restart_hold(now)
            waiting = self._track is None  # whoever gave the command may still be on their way to the seat
            return None if waiting or now - self._seen <= MAX_LOSS_S else Outcome(False, "The face was lost.")
        if self._track not in (None, face.track):
            return Outcome(False, "Another face was taken for the user's.")
        self._track, self._seen = face.track, now
        if self._step == "neutral":
            return self._rest(face, now)
        point = self._filter.update(self._lean(face), now)
        return self._return(point, now) if self._returning else self._reach(face, point, now)

    def _rest(self, face: Face, now: float) -> Outcome | None:
        if not self._hold(face, now, REST_S):
            return None
        faces = self._held
        self._neutral = complex(median(each.x for each in faces), median(each.y for each in faces))
        self._size = median(each.size for each in faces)
        distances = sorted(_length(self._lean(each)) for each in faces)
        self._tremor = distances[len(distances) * 95 // 100]
        if self._tremor > MAX_TREMOR:
            return Outcome(False, f"The head moved {self._tremor:.2f} face widths while it should have been still.")
        self._begin("left", now)
        return None

    def _reach(self, face: Face, point: complex, now: float) -> Outcome | None:
        travel = self._travel(point)
        if travel < self._least_move() or abs(travel - self._anchor) > max(STILL, self._tremor, travel / 10):
            self._anchor = travel
            self._restart_hold(now)
        elif self._hold(face, now, HOLD_S):
            reach = median(self._travel(self._lean(each)) for each in self._held)
            if reach < REACH_OVER_TREMOR * self._tremor:
                return Outcome(
                    False,
                    f"The reach {_DIRECTIONS[self._step][2]} ({reach:.2f} face widths) is too close to the tremor "
                    f"({self._tremor:.2f}): it must be {REACH_OVER_TREMOR} times as large.",
                )
            self._reaches.append(reach)
            self._returning, self._began = True, now
        return None

    def _return(self, point: complex, now: float) -> Outcome | None:
        if _length(point) > max(self._least_move(), self._reaches[-1] / 4):
            return None
        if self._step != STEPS[-1]:
            self._begin(STEPS[STEPS.index(self._step) + 1], now)
            return None
        numbers = (self._neutral.real, self._neutral.imag, self._size, self._tremor, *self._reaches)
        self.profile = Profile(self._view, *(round(number, 4) for number in numbers))
        reaches = ", ".join(f"{step} {reach:.2f}" for step, reach in zip(STEPS[1:], self._reaches, strict=True))
        return Outcome(True, f"Calibrated. In face widths: tremor {self._tremor:.3f}, {reaches}.")

    def _begin(self, step: CalibrationStep, now: float) -> None:
        self._step, self._returning, self._began, self._anchor = step, False, now, 0.0
        self._restart_hold(now)

    def _hold(self, face: Face, now: float, length: float) -> bool:
        """Count this face towards the hold, and say whether the hold is complete."""
        if now - self._began < READ_S:
            self._restart_hold(now)
            return False
        self._held.append(face)
        self._held_share = min(1.0, (now - self._held_since) / length)
        return self._held_share == 1

    def _restart_hold(self, now: float) -> None:
        self._held, self._held_since, self._held_share = [], now, float(self._returning)

    def _timeout_message(self) -> str:
        if self._step == "neutral":
            return "No face stayed in view."
        if self._returning:
            return "The head did not come back to where it began."
        return (
            f"No steady movement {_DIRECTIONS[self._step][2]} was seen that stood out from the tremor "
            f"({self._tremor:.2f} face widths)."
        )

    def _least_move(self) -> float:
        return max(MIN_REACH, 2 * self._tremor)

    def _lean(self, face: Face) -> complex:
        return lean(complex(face.x, face.y), self._neutral, self._size, self._mirrored)

    def _travel(self, point: complex) -> float:
        right, up, _ = _DIRECTIONS[self._step]
        return right * point.real + up * point.imag


def _length(point: complex) -> float:
    """Unlike `abs`, this rounds the same way in every C library."""
    return math.sqrt(point.real * point.real + point.imag * point.imag)
