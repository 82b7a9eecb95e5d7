"""The demo scene's person as the daemon's user."""

from msgspec.structs import replace

from edge.errors import UnavailableError
from edge.sources.scene.demo import RATE, DemoSource
from edge.steering.calibration import Calibration
from edge.steering.report import CalibrationStep, Progress
from edge.tracking.tracker import Tracker

# In degrees, how far the person moves:
TURN_REACH = 18.0
NOD_REACH = 12.0
TREMOR = 1.0

_CUES: dict[CalibrationStep, tuple[int, int]] = {
    "neutral": (0, 0),
    "left": (-1, 0),
    "right": (1, 0),
    "up": (0, -1),
    "down": (0, 1),
}


class DemoUser(DemoSource):
    """Breaks off the story to do as a calibration asks."""

    def follow(self, progress: Progress | None) -> None:
        self.cue = _CUES["neutral" if progress.returning else progress.step] if progress else None


def ready_calibration() -> Calibration:
    """What calibrating the person gives, near enough, so that the demo steers from its first seconds.

    Neutral is measured, since each face has its own offset in the network's pose.
    """
    tracker, frame = Tracker(), DemoSource().picture(0)
    faces = [face for count in range(RATE) if (face := tracker.update(frame, count / RATE).face)]
    if not faces:
        raise UnavailableError("the demo's person was not found; reinstall skintrack")
    reaches = Calibration.by_turn(0, 0, TURN_REACH, TURN_REACH, NOD_REACH, NOD_REACH, tremor=TREMOR)
    return replace(reaches.centred_on(faces[-1]), view=DemoSource.view)
