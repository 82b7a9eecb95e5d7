"""Follows one face from frame to frame: its own picture gives the motion, and the network keeps that honest."""

from edge.frame import Frame
from edge.kernels.crops import Pose, Template
from edge.tracking.face_check import COVERED, LIKELY, FaceCheck, apart

# Likeness to the template.
SAME, CHANGED, UNLIKE = 0.985, 0.96, 0.75
AGREED = 0.2  # face widths by which the network may differ before the frame is in doubt
TRUSTED = 0.06  # and by which it may differ from an unchanged picture before it is heeded
MOST_GAIN = 0.3
STALE = 0.03  # face widths between the face and its template's window


class Follower:
    """The network's answer wanders by about 1% of a face; matching pictures is ten times steadier, but would drift.

    So the network is heeded only as far as the face has changed since its template was cut.
    """

    def __init__(self, frame: Frame, pose: Pose) -> None:
        self.template = Template()
        self.pose = pose
        #: The share of a new measurement that the last frame took in.
        self.gain = 1.0
        self._velocity = 0j
        self._cut(frame)

    def follow(self, frame: Frame, check: FaceCheck) -> bool:
        """Move to the face in this frame. False, with nothing moved, if there is any doubt."""
        window, likeness = check.crop.align(frame, self.template, self.expected())
        if likeness < UNLIKE:
            return False
        face, covered, measured = check.check(window)
        centre, across = window.centre + window.across * self._shift, window.across * self._zoom
        gap = apart(measured, Pose(centre, across))
        if face < LIKELY or covered > COVERED or gap > AGREED:
            return False

        self.gain = gain = min(max(SAME - likeness, 0.0) * 8 + max(gap - TRUSTED, 0.0) * 4, MOST_GAIN)
        self.pose = Pose(centre + gain * (measured.centre - centre), across + gain * (measured.across - across))
        self._velocity, self._window = window.centre - self._window.centre, window
        if likeness < CHANGED or apart(self.pose, window) > STALE:
            self._cut(frame)
        elif gain:
            self._shift, self._zoom = (
                (self.pose.centre - window.centre) / window.across,
                self.pose.across / window.across,
            )
        return True

    def expected(self) -> Pose:
        """Where the template's window should be in the next frame."""
        return Pose(self._window.centre + 0.8 * self._velocity, self._window.across)

    def jump(self, frame: Frame, pose: Pose) -> None:
        """Carry on from a pose that was found another way."""
        self._velocity, self.pose, self.gain = pose.centre - self.pose.centre, pose, MOST_GAIN
        self._cut(frame)

    def _cut(self, frame: Frame) -> None:
        self.template.cut(frame, (self.pose,))
        self._window, self._shift, self._zoom = self.pose, 0j, 1 + 0j
