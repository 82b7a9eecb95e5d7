"""A face that is being followed, with its skin and its seat: the user's, or one on trial."""

import cmath
import math

from edge.frame import Frame
from edge.kernels.crops import Pose
from edge.sample import Face
from edge.skin.prior import Prior
from edge.tracking.face_check import LIKELY, FaceCheck
from edge.tracking.face_skin import FaceSkin
from edge.tracking.follow import Follower
from edge.tracking.light import light_fault
from edge.tracking.seat import GAP, Seat
from edge.tracking.view import View

MOST_TILT = math.radians(55)  # the networks see crops turned upright, so they cannot tell
FIRST_FRAMES = 4  # over which the skin's offset is averaged
OFFSET_PACE = 0.02  # and the most of a new offset that a later frame takes in, so that a shadow is no command


class Held:
    def __init__(self, frame: Frame, pose: Pose, time: float, prior: Prior) -> None:
        self._follower, self.skin, self.seat = Follower(frame, pose), FaceSkin(prior), Seat(pose, time)
        #: In how many frames it has been accepted.
        self.frames = 0
        self._offset = 0j  # from the face's centre to its skin's centroid, in face widths

    @property
    def pose(self) -> Pose:
        return self._follower.pose

    def face(self, track: int) -> Face:
        centre, across = self._follower.pose
        width = abs(across)
        point, tilt = 100 * (centre + self._offset * width), math.degrees(cmath.phase(across))
        return Face(
            round(point.real) / 100, round(point.imag) / 100, round(10 * width) / 10, track, round(10 * tilt) / 10
        )

    def follow(self, frame: Frame, view: View, time: float, check: FaceCheck) -> bool:
        """Whether the face is in this frame too."""
        follower = self._follower
        if time - self.seat.last_time > GAP:
            return False
        if not follower.follow(frame, check):
            # A fast move, a turn or a change of light: the face must then pass the strict check, close by.
            pose = check.confirmed_near(frame, follower.expected(), LIKELY)
            if pose is None or not self.seat.continues(pose):
                return False
            follower.jump(frame, pose, moving=True)
        return self.accept(view, time)

    def accept(self, view: View, time: float) -> bool:
        """The last tests of a face that the networks have passed: it is upright, in the frame, and has skin on it."""
        pose, grid = self._follower.pose, view.grid
        centre, across = pose
        if not (0 <= centre.real < grid.width and 0 <= centre.imag < grid.height):
            return False
        if abs(cmath.phase(across)) > MOST_TILT:
            return False
        offset = self.skin.centroid(view, pose)
        if offset is None or (self.skin.grey and light_fault(grid.rgb)):
            return False
        self.frames += 1
        pace = 1 / self.frames if self.frames <= FIRST_FRAMES else OFFSET_PACE * self._follower.change
        self._offset += pace * (offset - self._offset)
        self.seat.see(pose, time)
        return True

    def resume(self, frame: Frame, time: float, found: "Held") -> None:
        """Carry on from where this face has been found again."""
        self.skin = found.skin
        self._follower.jump(frame, found.pose, moving=False)
        self.seat.see(self.pose, time)
