"""The head as a joystick: its offset from neutral, filtered, freed of drift, and scaled between dead zone and reach."""

from edge.settings.steering import SteeringSettings
from edge.steering.calibration import SCALES, Calibration, Scale
from edge.steering.filter import TremorFilter

TREMOR_MARGIN = 1.5  # the dead zone is at least this many tremors wide
RETURN = 0.7  # an axis that has left the dead zone is neutral again within this share of it

# As shares of a reach:
OVERREACH = 0.5  # by which the head may pass it before that is a slump
STRAIN = 1.15  # nobody chooses to hold their head this far out
BRAKE = 0.5  # against the forward direction: turning has faded to nothing here
MAX_DRIFT = 0.5  # more leaves too little to steer with
MIN_SPAN = 0.75  # from where the head has drifted to full deflection, so that drift does not make steering twitchy


class Side:
    """One of the four directions. Distances are in the signal's unit.

    Its dead zone begins at `drift`, which follows a head that creeps outwards. The opposite side's dead zone stays
    where it is, so coming back to the true neutral starts nothing either.
    """

    __slots__ = ("_drift_rate", "drift", "edge", "limit", "out", "reach")

    def __init__(self, reach: float, tremor: float, dead_zone: float, scale: Scale) -> None:
        self.reach, self._drift_rate = reach, scale.drift_rate
        self.edge = max(dead_zone * reach, TREMOR_MARGIN * tremor)
        self.limit = reach + max(OVERREACH * reach, scale.min_overreach)
        self.drift = 0.0
        self.out = False

    def deflection(self, distance: float, elapsed: float) -> float:
        """From 0 to 1. `elapsed` is the time for which drift may be followed."""
        drift = self.drift
        if distance <= 0 and not drift:
            self.out = False
            return 0.0
        inner = RETURN * self.edge
        self.out = distance - drift > (inner if self.out else self.edge)
        if self.out:
            span = max(self.reach - drift, MIN_SPAN * self.reach)
            return min(1.0, (distance - drift - inner) / (span - inner))
        step = self._drift_rate * elapsed
        self.drift = min(distance, drift + step) if distance > drift else max(distance, drift - step, 0.0)
        return 0.0


class Joystick:
    """Turns offsets into deflections. Its attributes describe the last offset."""

    def __init__(self, calibration: Calibration, settings: SteeringSettings) -> None:
        self._forward_is_up = settings.forward == "up"
        self._filter = TremorFilter(settings.smoothing)
        self.sides = tuple(
            Side(reach, calibration.tremor, settings.dead_zone, SCALES[calibration.signal])
            for reach in (calibration.left, calibration.right, calibration.up, calibration.down)
        )
        #: From -1 to 1, to the user's right.
        self.turn = 0.0
        #: From -1 to 1, forward. Below 0 it brakes.
        self.drive = 0.0
        #: The unfiltered offset in reaches: to the user's right, plus 1j times forward.
        self.raw = 0j
        #: Whether the head is in the dead zone.
        self.centred = False
        #: Whether it is past its limits, judged unfiltered.
        self.beyond = False
        #: Whether it is braking hard, or hangs down past its reach. Nothing may move then.
        self.dropped = False
        #: Whether it is dropped, or past its reach to one side.
        self.strained = False
        #: Whether it has crept too far from neutral.
        self.drifted = False

    def update(self, offset: complex, now: float, elapsed: float) -> None:
        """`elapsed` is the time for which drift may be followed: 0 unless driving."""
        left, right, up, down = self.sides
        across, rise = offset.real, offset.imag
        self.beyond = not (-left.limit <= across <= right.limit and -down.limit <= rise <= up.limit)
        sideways, upright = right if across > 0 else left, up if rise > 0 else down
        self.raw = complex(across / sideways.reach, (rise if self._forward_is_up else -rise) / upright.reach)

        point = self._filter.update(offset, now)
        across, rise = point.real, point.imag
        # Under way, a slow turn of the head is how the user keeps to a line, and must not be taken for drift.
        standing = 0.0 if self.drive > 0 else elapsed
        turn = right.deflection(across, standing) - left.deflection(-across, standing)
        raised, lowered = up.deflection(rise, elapsed), down.deflection(-rise, elapsed)
        self.drive = raised - lowered if self._forward_is_up else lowered - raised
        self.centred = not (turn or raised or lowered or self.beyond)
        self.drifted = sideways.drift > MAX_DRIFT * sideways.reach or upright.drift > MAX_DRIFT * upright.reach

        self.dropped = -rise > STRAIN * down.reach
        if self.drive < 0:
            brake = down if self._forward_is_up else up
            past, fade = abs(rise) - brake.drift - brake.edge, BRAKE * brake.reach - brake.edge
            self.dropped |= past >= fade
            if past > 0 and not self.dropped:
                turn *= 1 - past / fade
        self.turn = turn
        self.strained = self.dropped or abs(across) > STRAIN * sideways.reach

    def set_rest(self, offset: complex) -> None:
        """Take this offset as drift, so that a head that stays there starts nothing."""
        distances = -offset.real, offset.real, offset.imag, -offset.imag
        for side, distance in zip(self.sides, distances, strict=True):
            side.drift, side.out = max(0.0, min(distance, MAX_DRIFT * side.reach)), False

    def lose(self) -> None:
        """There is no face. The next one is judged as it is, with no memory of the last."""
        self._filter.reset()
        self.turn = self.drive = 0.0
        self.centred = self.beyond = self.dropped = self.strained = False
        for side in self.sides:
            side.out = False
