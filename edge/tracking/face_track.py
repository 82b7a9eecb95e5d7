"""One face that is being followed: the user's, or a candidate's."""

import cmath
import math

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.template import TemplateTracker
from edge.sample import Reason
from edge.tracking.appearance import Appearance
from edge.tracking.networks import FRAMED, FaceNetworks, Reading, apart

MAX_GAP_S = 0.5  # between frames; after more, a face is not followed but looked for
MAX_ROLL = math.radians(62)  # beyond this the head has fallen, or the camera is on its side
MIN_WIDTH = 0.08  # of the frame's longer side; a smaller face is too far away to steer by

LIKELY = -0.5  # the confidence needed to go on believing a face
CONFIRMED = 2.0  # to begin to, or to go on while wary
MAX_HIDDEN = 0.5  # of a face that is followed
CLEAR = 0.15  # of a face that may be hidden before the track is wary
WARY_S = 0.7  # for which it then is

# One head cannot give way to another without a jump or something passing before it. So the less that a reading leaves
# in doubt by its place and pose, the less similar its looks need be.
SAME = 0.3  # the similarity needed in the very next frame, just where the face was expected
PER_WIDTH = 0.9  # more, for each face width from there
PER_RADIAN = 0.3  # for each radian of turn since
PER_SECOND = 0.7  # for each second since
WHILE_WARY = 0.2  # more while wary
NEAR = 0.5  # face widths, beyond which a face is not followed but must be recognised
NEAR_S = 0.5  # likewise
ASIDE = 0.35  # face widths from a face that is being hidden, beyond which another is what hides it


def unfit(centre: complex, across: complex, frame: Frame) -> Reason | None:
    """Why a face in this box cannot be the user's, if it cannot."""
    width, height = frame.size
    if not (0 <= centre.real < width and 0 <= centre.imag < height):
        return "no face"
    if (roll := abs(cmath.phase(across))) > MAX_ROLL:
        return "sideways" if roll < 0.75 * math.pi else "upside down"
    return "too small" if abs(across) < MIN_WIDTH * max(width, height) else None


class FaceTrack:
    """Begins from a reading. `box`, `turn` and `seen` are those of the last frame in which it was accepted."""

    def __init__(self, frame: Frame, time: float, reading: Reading, networks: FaceNetworks) -> None:
        self._networks, self._template = networks, TemplateTracker(frame, reading.box, reading.turn, reading.doubt)
        self.appearance = Appearance(reading.looks)
        self.box, self.turn, self.velocity = reading.box, reading.turn, 0j
        self.began = self.seen = self._read = time
        self.hidden, self._wary_until = reading.hidden, -math.inf
        self._confidences, self._readings = reading.confidence, 1

    @property
    def mean_confidence(self) -> float:
        return self._confidences / self._readings

    def follow(self, frame: Frame, time: float, read: bool = False) -> bool:
        """Whether the face is in this frame too. With `read` the reader is asked whatever the match says."""
        template, elapsed = self._template, time - self.seen
        if elapsed > MAX_GAP_S:
            return False
        if (template.align(frame, elapsed) or read) and not self._correct(frame, time):
            return False
        centre, across, self.turn = template.estimates()
        self.velocity = (centre - self.box.centre) / elapsed
        self.box, self.seen = FaceBox(centre, across), time
        return True

    def _correct(self, frame: Frame, time: float) -> bool:
        """Read the face where it was aligned, and if it is verified, fuse that."""
        template = self._template
        centre, across, _ = template.estimates()
        reading = self._read_near(frame, time, FaceBox(centre, across))
        if reading is None:
            return False
        template.fuse(reading.box, reading.turn, reading.doubt)
        template.keyframe(frame)
        centre, across, _ = template.estimates()
        if unfit(centre, across, frame):
            return False
        self._note(reading, time)
        return True

    def verify(self, reading: Reading, time: float, expected: FaceBox) -> bool:
        """Whether a reading is of this same face, in view."""
        distance, wary = apart(reading.box, expected), self.is_wary(time)
        if wary and distance > ASIDE:
            if reading.confidence > CONFIRMED:
                self.appearance.see_stranger(reading.looks)
            return False
        if reading.hidden > CLEAR and distance < ASIDE:
            self.beware(time)
            wary = True
        if distance > NEAR or reading.hidden > MAX_HIDDEN or reading.confidence < (CONFIRMED if wary else LIKELY):
            return False
        needed = (
            SAME + PER_WIDTH * distance + PER_RADIAN * abs(reading.turn - self.turn) + PER_SECOND * (time - self.seen)
        )
        return self.appearance.similarity(reading.looks) >= needed + (WHILE_WARY if wary else 0)

    def beware(self, time: float) -> None:
        """Something is in front of the face."""
        self._wary_until = time + WARY_S

    def is_wary(self, time: float) -> bool:
        return time < self._wary_until

    def look_again(self, frame: Frame, time: float) -> bool:
        """Whether the face is back where it was lost a moment ago, with nothing seen in front of it."""
        if time - self.seen > NEAR_S or self.is_wary(time):
            return False
        reading = self._read_near(frame, time, self.box)
        if reading is None or unfit(*reading.box, frame):
            return False
        self.resume(FaceTrack(frame, time, reading, self._networks))
        return True

    def resume(self, found: "FaceTrack") -> None:
        """Carry on from where this face has been found again."""
        self._template, self.box, self.turn, self.seen = found._template, found.box, found.turn, found.seen
        self.appearance.see(found.appearance.recent, found.seen - self._read, learn=False)
        self._read, self.velocity, self.hidden = found.seen, found.velocity, found.hidden

    def _read_near(self, frame: Frame, time: float, expected: FaceBox) -> Reading | None:
        networks = self._networks
        first = networks.read(frame, expected)
        if apart(first.box, expected) < FRAMED and self.verify(first, time, expected):
            return first
        # A jolt, or a match that the light has led astray.
        for close_in, start in ((networks.settle, first.box), (networks.close_in, self.box)):
            reading = close_in(frame, start)
            if reading and self.verify(reading, time, expected):
                if apart(reading.box, expected) >= FRAMED:
                    self._template.distrust()
                return reading
        return None

    def _note(self, reading: Reading, time: float) -> None:
        if not self.is_wary(time):
            self.appearance.see(reading.looks, time - self._read, learn=reading.confidence > CONFIRMED)
        self.hidden = reading.hidden
        self._read, self._confidences, self._readings = time, self._confidences + reading.confidence, self._readings + 1
