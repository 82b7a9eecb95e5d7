"""A face that is being followed, with its skin and its seat: the user's, or a candidate."""

import cmath
import math

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.sample import Face
from edge.skin.prior import Prior
from edge.tracking.face_check import LIKELY, FaceCheck
from edge.tracking.face_skin import FaceSkin
from edge.tracking.light import light_fault
from edge.tracking.seat import MAX_GAP_S, Seat
from edge.tracking.template import TemplateTracker
from edge.tracking.workspace import Workspace

MAX_TILT = math.radians(55)  # the networks see crops turned upright, so they cannot tell
FIRST_FRAMES = 4  # over which the skin's offset is averaged
OFFSET_ALPHA = 0.02  # and the most of a new offset that a later frame takes in, so that a shadow is no command


class FaceTrack:
    def __init__(self, frame: Frame, box: FaceBox, time: float, prior: Prior) -> None:
        self._follower, self.skin, self.seat = TemplateTracker(frame, box), FaceSkin(prior), Seat(box, time)
        #: In how many frames it has been accepted.
        self.frames = 0
        self._offset = 0j  # from the face's centre to its skin's centroid, in face widths

    @property
    def box(self) -> FaceBox:
        return self._follower.box

    def face(self, track: int) -> Face:
        centre, across = self._follower.box
        width = abs(across)
        point, tilt = 100 * (centre + self._offset * width), math.degrees(cmath.phase(across))
        return Face(
            round(point.real) / 100, round(point.imag) / 100, round(10 * width) / 10, track, round(10 * tilt) / 10
        )

    def follow(self, frame: Frame, workspace: Workspace, time: float, check: FaceCheck) -> bool:
        """Whether the face is in this frame too."""
        follower = self._follower
        if time - self.seat.last_time > MAX_GAP_S:
            return False
        if not follower.follow(frame, check):
            # A fast move, a turn or a change of light: the face must then pass the strict check, close by.
            box = check.confirmed_near(frame, follower.expected(), LIKELY)
            if box is None or not self.seat.continues(box):
                return False
            follower.jump(frame, box, moving=True)
        return self.accept(workspace, time)

    def accept(self, workspace: Workspace, time: float) -> bool:
        """The last tests of a face that the networks have passed: it is upright, in the frame, and has skin on it."""
        box, grid = self._follower.box, workspace.grid
        centre, across = box
        if not (0 <= centre.real < grid.width and 0 <= centre.imag < grid.height):
            return False
        if abs(cmath.phase(across)) > MAX_TILT:
            return False
        offset = self.skin.centroid(workspace, box)
        if offset is None or (self.skin.grey and light_fault(grid.rgb)):
            return False
        self.frames += 1
        alpha = 1 / self.frames if self.frames <= FIRST_FRAMES else OFFSET_ALPHA * self._follower.change
        self._offset += alpha * (offset - self._offset)
        self.seat.see(box, time)
        return True

    def resume(self, frame: Frame, time: float, found: "FaceTrack") -> None:
        """Carry on from where this face has been found again."""
        self.skin = found.skin
        self._follower.jump(frame, found.box, moving=False)
        self.seat.see(self.box, time)
