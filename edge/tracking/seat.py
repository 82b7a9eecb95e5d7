"""What is remembered of the user, to tell them from someone else after a loss."""

import math

from edge.kernels.crops import FaceBox

MAX_GAP_S = 0.25  # seconds between frames across which a face is not followed but looked for
SETTLING_S = 10.0  # seconds over which the seat follows a change of posture
BRIEF_S = 1.0  # seconds of loss after which the user has to be confirmed as strictly as a stranger
RECENT_S = 2.0  # a look over the shoulder, for which the user may also be where last seen
REACH = 0.9  # face widths from the seat
NEAR = 0.7  # face widths from where last seen
SIZE_RATIO = 1.25
_AROUND = (0j, -0.55, 0.55, -0.55j, 0.55j, -0.5 - 0.5j, 0.5 - 0.5j, -0.5 + 0.5j, 0.5 + 0.5j)


class Seat:
    """Where the user sits and how large they are, as a slow mean of where they were seen."""

    def __init__(self, box: FaceBox, time: float) -> None:
        self.last, self.last_time = box, time
        self._centre, self._width, self._seen_for = box.centre, abs(box.across), 0.0

    @property
    def box(self) -> FaceBox:
        return FaceBox(self._centre, complex(self._width))

    def see(self, box: FaceBox, time: float) -> None:
        elapsed = time - self.last_time
        if 0 < elapsed < MAX_GAP_S:
            if self._seen_for < SETTLING_S:
                self._seen_for += elapsed
            share = elapsed / self._seen_for
            self._centre += (box.centre - self._centre) * share
            self._width += (abs(box.across) - self._width) * share
        self.last, self.last_time = box, time

    def just_left(self, time: float) -> bool:
        return time - self.last_time <= BRIEF_S

    def windows(self, time: float) -> list[FaceBox]:
        """Where to look for the user."""
        places = [self.last, self.box] if time - self.last_time <= RECENT_S else [self.box]
        return [FaceBox(centre + abs(across) * shift, across) for centre, across in places for shift in _AROUND]

    def admits(self, box: FaceBox, time: float) -> bool:
        """Whether a face here, of this size, can be the user's."""
        return _matches(box, self.box, REACH) or (time - self.last_time <= RECENT_S and self.continues(box))

    def continues(self, box: FaceBox) -> bool:
        return _matches(box, self.last, NEAR)


def _matches(box: FaceBox, known: FaceBox, reach: float) -> bool:
    """The further a face is from the place, the nearer it must be to the size."""
    width = abs(known.across)
    away, ratio = abs(box.centre - known.centre) / width, abs(box.across) / width
    return math.hypot(away / reach, (max(ratio, 1 / ratio) - 1) / (SIZE_RATIO - 1)) <= 1
