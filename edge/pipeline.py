"""Tracker and steering as one pure step. It has no clock, thread or device, so a recording replays exactly."""

from msgspec import Struct

from edge.frame import Pixels
from edge.kernels.fingerprint import FrozenCheck
from edge.sample import Sample
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.sources.base import Capture
from edge.steering.profile import ActiveProfile
from edge.steering.session import SteeringInputs, SteeringSession
from edge.tracking.tracker import Tracker


class Setup(Struct, frozen=True):
    """All that a pipeline starts from. Recordings store its values, so it must never hold a secret."""

    boot: str
    view: str
    mirrored: bool
    sensor: bool
    tracking: TrackingSettings
    steering: SteeringSettings
    profile: ActiveProfile = ActiveProfile()
    halted: bool = False  # whether a stop was asked for, which holds back self-arming
    field_of_view: float = 0.0  # degrees across the frame's longer side; 0 if unknown


class Pipeline:
    """Starts disarmed and searching."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.steering = SteeringSession(setup.steering, setup.view, setup.mirrored, setup.profile, setup.halted)
        self._tracker = Tracker(setup.tracking, boot=setup.boot)
        self._tracker.field_of_view = setup.field_of_view
        self._seat_user()
        self._frozen = FrozenCheck()
        #: Whether the last step processed a new picture.
        self.fresh = False

    @property
    def mask(self) -> Pixels | None:
        """The skin in the last step's frame. The next step overwrites it."""
        return self._tracker.mask if self.fresh else None

    @property
    def upright_turn(self) -> int:
        """Degrees clockwise by which to turn the picture, if the face in it is sideways or upside down."""
        return self._tracker.upright_turn

    def step(self, capture: Capture, inputs: SteeringInputs) -> Sample:
        """The sample for one capture, with the capture's timestamp as its time."""
        frame, timestamp = capture
        if frame is None or (self.setup.sensor and self._frozen.repeats(frame)):
            self.fresh, sample = False, self._tracker.skip(timestamp, "no frame" if frame is None else "frozen")
        else:
            self.fresh, sample = True, self._tracker.update(frame, timestamp)
        self.steering.update(sample, inputs)
        if inputs.profile or self.steering.measured:
            self._seat_user()
        return sample

    def _seat_user(self) -> None:
        calibration = self.steering.profile.calibration
        self._tracker.seat = calibration.seat if calibration else None
