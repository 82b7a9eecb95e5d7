"""What is known of one user's movement: where the head rests, how much it shakes and how far it reaches."""

import math
import re
from numbers import Real
from typing import Literal, NamedTuple, Self

from msgspec import Struct, structs

from edge.errors import InputError
from edge.sample import Face

#: What steers: turning and nodding, in degrees, or leaning, in face widths.
Signal = Literal["turn", "lean"]


class Scale(NamedTuple):
    """The distances that steering goes by, in a signal's unit."""

    unit: str
    min_reach: float  # less is a change of posture
    max_tremor: float  # more is a head that was moving
    still: float  # a head that stays within this is holding still
    min_overreach: float  # a limit lies at least this far past its reach, for noise and since the axes are coupled
    drift_rate: float  # a second: half as fast again as the 1° a second that must never start a movement


# The head pivots about one face width below the face, so a degree of lean is 0.0175 face widths.
SCALES: dict[Signal, Scale] = {
    "turn": Scale("degrees", min_reach=4.0, max_tremor=8.0, still=1.2, min_overreach=6.0, drift_rate=1.5),
    "lean": Scale("face widths", min_reach=0.06, max_tremor=0.15, still=0.02, min_overreach=0.1, drift_rate=0.026),
}


class Calibration(Struct, frozen=True, kw_only=True):
    """A neutral pose and four reaches. Make one with `by_turn` or `by_lean`. Left and right are the user's."""

    signal: Signal
    left: float  # in the signal's unit, like the next four
    right: float
    up: float
    down: float
    tremor: float = 0.0
    yaw: float = 0.0  # degrees at neutral, as in a sample's face
    pitch: float = 0.0
    x: float = 0.0  # pixels at neutral
    y: float = 0.0
    size: float = 0.0  # 0 if the face's place is unknown
    view: str = ""  # the camera set-up that it holds for

    def __post_init__(self) -> None:
        reaches = ("left", "right", "up", "down", *(["size"] if self.signal == "lean" else []))
        for name in (*reaches, "tremor", "yaw", "pitch", "x", "y", "size"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"a calibration's {name} must be a finite number")
            if name in reaches and value <= 0:
                raise InputError(f"a calibration's {name} must be above 0: it is a distance, with no sign")
            structs.force_setattr(self, name, float(value))
        if not 0 <= 2 * self.tremor < min(self.left, self.right, self.up, self.down):
            raise InputError("a calibration's tremor must be from 0 to under half of its smallest reach")

    @classmethod
    def by_turn(
        cls, yaw: float, pitch: float, left: float, right: float, up: float, down: float, *, tremor: float = 0.0
    ) -> Self:
        """For turning and nodding: `face.yaw` and `face.pitch` at neutral, and the reach each way, in degrees."""
        return cls(signal="turn", yaw=yaw, pitch=pitch, left=left, right=right, up=up, down=down, tremor=tremor)

    @classmethod
    def by_lean(
        cls,
        x: float,
        y: float,
        size: float,
        left: float,
        right: float,
        up: float,
        down: float,
        *,
        tremor: float = 0.0,
        view: str = "",
    ) -> Self:
        """For leaning: the face at neutral in pixels, and the reach each way in face widths."""
        return cls(
            signal="lean", x=x, y=y, size=size, left=left, right=right, up=up, down=down, tremor=tremor, view=view
        )

    @property
    def seat(self) -> tuple[float, float, float] | None:
        """The neutral face's x, y and size in pixels, if known."""
        return (self.x, self.y, self.size) if self.size else None

    def offset(self, face: Face, mirrored: bool) -> complex | None:
        """From neutral, with the real part to the user's right and the imaginary part up. None without the signal."""
        if self.signal == "lean":
            across, rise = (face.x - self.x) / self.size, (self.y - face.y) / self.size
        elif face.yaw is None or face.pitch is None:
            return None
        else:
            across, rise = face.yaw - self.yaw, face.pitch - self.pitch
        return complex(across if mirrored else -across, rise) if math.isfinite(across + rise) else None

    def centred_on(self, face: Face) -> Self:
        """The same reaches, with this face as neutral."""
        return structs.replace(self, x=face.x, y=face.y, size=face.size, yaw=face.yaw or 0.0, pitch=face.pitch or 0.0)

    def fits(self, view: str) -> bool:
        """Version 1 named a clip by its file and not its size, so such a calibration is taken for any clip."""
        by_file = self.view.startswith("clip ") and not re.fullmatch(r"clip \d+x\d+.*", self.view)
        return self.view == view or (by_file and view.startswith("clip "))


def describe(calibration: Calibration) -> str:
    """Its tremor and reaches, as a sentence."""
    digits = 1 if calibration.signal == "turn" else 2
    names = "tremor", "left", "right", "up", "down"
    figures = ", ".join(f"{name} {getattr(calibration, name):.{digits}f}" for name in names)
    return f"In {SCALES[calibration.signal].unit}: {figures}."


def length(point: complex) -> float:
    """Unlike `abs`, this rounds the same way in every C library, so a recording replays exactly."""
    return math.sqrt(point.real * point.real + point.imag * point.imag)
