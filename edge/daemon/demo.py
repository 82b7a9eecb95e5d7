"""The demo scene's person as the daemon's user."""

from edge.sources.scene.demo import USER, DemoSource
from edge.steering.calibration import Calibration
from edge.steering.report import CalibrationStep, Progress

#: What calibrating the person gives, near enough, so that the demo steers from its first seconds.
CALIBRATION = Calibration.by_lean(USER.x, USER.y, USER.width, 0.37, 0.37, 0.23, 0.23, tremor=0.03, view=DemoSource.view)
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
