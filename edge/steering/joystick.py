"""The head as a joystick: the face's offset from neutral, filtered, and scaled between dead zone and reach."""

from edge.sample import NEUTRAL, Face, Steer
from edge.settings.steering import SteeringSettings
from edge.steering.filter import TremorFilter
from edge.steering.profile import Profile
from edge.steering.report import Zone

TREMOR_MARGIN = 1.5  # the dead zone is at least this many tremors wide
RETURN = 0.7  # an axis that has left the dead zone is neutral again within this share of it
OVERREACH = 0.5  # the share of a reach by which the head may pass it...
MIN_OVERREACH = 0.1  # ...or this many face widths, since leaning sideways also lowers the head
SIZE_CHANGE = 1.6  # a face this much larger or smaller than it was calibrated has slumped towards or from the camera


def lean(point: complex, neutral: complex, size: float, mirrored: bool) -> complex:
    """From pixels to face widths, with the real part to the user's right and the imaginary part up."""
    offset = point - neutral
    return complex((offset.real if mirrored else -offset.real) / size, -offset.imag / size)


class _Side:
    """One of the four directions. Distances are in face widths."""

    def __init__(self, reach: float, tremor: float, dead_zone: float) -> None:
        self.reach = reach
        self.edge = max(dead_zone * reach, TREMOR_MARGIN * tremor)
        self.limit = reach + max(OVERREACH * reach, MIN_OVERREACH)
        self.out = False

    def deflection(self, distance: float) -> float:
        inner = RETURN * self.edge
        self.out = distance > (inner if self.out else self.edge)
        if not self.out:
            return 0.0
        return 1.0 if distance >= self.reach else round((distance - inner) / (self.reach - inner), 4)


class Joystick:
    """Turns faces into positions. `centred` and `beyond` describe the last face."""

    def __init__(self, profile: Profile, settings: SteeringSettings, mirrored: bool) -> None:
        self._neutral, self._size, self._mirrored = complex(profile.x, profile.y), profile.size, mirrored
        self._forward_is_up = settings.forward == "up"
        self._filter = TremorFilter(settings.smoothing)
        self._sides = left, right, up, down = [
            _Side(reach, profile.tremor, settings.dead_zone)
            for reach in (profile.left, profile.right, profile.up, profile.down)
        ]
        if not mirrored:
            left, right = right, left
        x, y, size = profile.x, profile.y, profile.size
        self.zone = Zone(x, y, x - left.edge * size, y - up.edge * size, x + right.edge * size, y + down.edge * size)
        #: Whether the head is in the dead zone.
        self.centred = False
        #: Whether it is well past its calibrated reach.
        self.beyond = False

    def update(self, face: Face, now: float) -> Steer:
        point = self._filter.update(lean(complex(face.x, face.y), self._neutral, self._size, self._mirrored), now)
        left, right, up, down = self._sides
        across, rise = point.real, point.imag
        self.beyond = not (
            -left.limit <= across <= right.limit
            and -down.limit <= rise <= up.limit
            and 1 / SIZE_CHANGE <= face.size / self._size <= SIZE_CHANGE
        )
        x = right.deflection(across) - left.deflection(-across)
        raised, lowered = up.deflection(rise), down.deflection(-rise)
        y = raised - lowered if self._forward_is_up else lowered - raised
        self.centred = not (self.beyond or left.out or right.out or up.out or down.out)
        return NEUTRAL if self.centred or self.beyond else Steer(x, y)

    def lose(self) -> None:
        """There is no face. The next one is judged as it is, with no memory of the last."""
        self._filter.reset()
        self.centred = self.beyond = False
        for side in self._sides:
            side.out = False
